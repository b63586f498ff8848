package spill

import (
	"sync"
	"sync/atomic"
	"unsafe"
)

// Budget is the memory that the sorters of one job share. It hands out equal
// chunks and reuses them, so that spilling makes no garbage.
type Budget struct {
	// Spilled counts the bytes that its sorters have written.
	Spilled atomic.Int64

	limit     int
	chunkSize int

	mu        sync.Mutex
	used      int
	allocated int
	free      [][]byte
}

// NewBudget returns a budget of limit bytes.
func NewBudget(limit int) *Budget {
	return &Budget{limit: limit, chunkSize: min(max(limit/32, 1<<10), 4<<20)}
}

// blockSize is the unit in which runs are written. A merge holds a few blocks of every run.
func (b *Budget) blockSize() int { return min(max(b.limit/4096, 1<<10), 16<<10) }

// take returns at least n bytes. It never refuses: a sorter learns from charge that the budget is spent, and spills.
func (b *Budget) take(n int) []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	if n > b.chunkSize {
		b.used += n
		return make([]byte, n)
	}
	if len(b.free) == 0 {
		b.allocate()
	}
	b.used += b.chunkSize
	chunk := b.free[len(b.free)-1]
	b.free = b.free[:len(b.free)-1]
	return chunk
}

// allocate adds chunks to the free list. Past the first few it takes them in
// slabs of huge pages, since page faults would cost more than parsing does.
func (b *Budget) allocate() {
	count := 1
	if b.allocated >= 4 {
		count = min(max(b.limit/b.chunkSize-b.allocated, 1), 8)
	}
	slab := make([]byte, count*b.chunkSize)
	if count > 1 {
		adviseHugePages(slab)
	}
	for end := len(slab); end > 0; end -= b.chunkSize {
		b.free = append(b.free, slab[end-b.chunkSize:end:end])
	}
	b.allocated += count
}

func (b *Budget) release(chunks [][]byte) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, chunk := range chunks {
		b.used -= len(chunk)
		if len(chunk) == b.chunkSize {
			b.free = append(b.free, chunk)
		}
	}
}

// Words returns n zeroed words, or as many as the whole budget holds, and counts them as used until release is called.
func (b *Budget) Words(n int) (words []uint64, release func()) {
	const wordSize = 8
	n = min(n, b.limit/wordSize)
	b.charge(n * wordSize)
	words = make([]uint64, n)
	// They are for a hash table, in which nearly every access would otherwise miss the TLB.
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), n*wordSize))
	return words, func() { b.charge(-n * wordSize) }
}

// charge accounts for memory that is allocated elsewhere, and reports whether the budget is spent.
func (b *Budget) charge(n int) (over bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.used += n
	return b.used > b.limit
}
