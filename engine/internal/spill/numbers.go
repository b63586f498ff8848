package spill

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"github.com/loader/loader/batcher"
)

// Numbers sorts bare integers on a Sorter, in about 3 bytes each where a record would take 50.
//
// It cuts each full buffer into blocks whose ranges do not overlap, and the sorter
// orders the blocks by their least numbers. Any number then lies within at most one
// block of each buffer, so a Slice needs only a few blocks besides its own.
type Numbers struct {
	sorter  *Sorter
	idle    chan *numberBuffer
	size    int // how many numbers fill a buffer
	room    int // how many more numbers Admit allows
	charged int // bytes charged to the budget for the buffers
}

// numberBuffer gathers the numbers of one task at a time, and has the space to pack them into blocks.
type numberBuffer struct {
	numbers, spare []int64
	keys           Keys
	blocks         []batcher.Row
	packed         []byte
}

// NewNumbers takes over an empty sorter.
func NewNumbers(s *Sorter) *Numbers {
	limit := s.Budget.limit
	buffers := len(s.shards)
	size := min(max(limit/128/buffers, 64), 4<<20)
	n := &Numbers{
		sorter: s,
		idle:   make(chan *numberBuffer, buffers),
		size:   size,
		room:   size * max(limit/(512*blockNumbers), 8),
	}
	for range buffers {
		n.idle <- new(numberBuffer)
	}
	return n
}

// Admit reports whether count more numbers may be added. Past a limit, the blocks that
// overlap would no longer fit in memory. One goroutine at a time may call it.
func (n *Numbers) Admit(count int) bool {
	if n.charged == 0 && count > 0 {
		n.charged = 16 * n.size * cap(n.idle)
		n.sorter.Budget.charge(n.charged)
	}
	n.room -= count
	return n.room >= 0
}

// Add copies numbers in. It is safe for concurrent use until Finish.
func (n *Numbers) Add(numbers []int64) error {
	b := <-n.idle
	defer func() { n.idle <- b }()

	for len(numbers) > 0 {
		free := n.size - len(b.numbers)
		if len(b.numbers) > n.size/16 { // growing to the full size at once spares further copies
			b.numbers = slices.Grow(b.numbers, free)
		}
		count := min(len(numbers), free)
		b.numbers = append(b.numbers, numbers[:count]...)
		numbers = numbers[count:]

		if len(b.numbers) == n.size {
			if err := n.flush(b); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush packs a buffer's numbers into blocks, and moves those to the sorter.
func (n *Numbers) flush(b *numberBuffer) error {
	var err error // cutBlocks cannot be stopped, so the groups after an error are skipped
	b.spare = slices.Grow(b.spare[:0], len(b.numbers))[:len(b.numbers)]
	cutBlocks(b.numbers, b.spare, func(numbers []int64) {
		if err != nil {
			return
		}
		b.pack(numbers)
		if len(b.packed) >= n.sorter.Budget.chunkSize/64 {
			err = b.moveBlocks(n.sorter)
		}
	})
	b.numbers = b.numbers[:0]
	if err != nil {
		return err
	}
	return b.moveBlocks(n.sorter)
}

// pack adds a block. Its key is its least number, with the sign bit flipped so that the bytes sort as numbers do.
func (b *numberBuffer) pack(numbers []int64) {
	start := len(b.packed)
	b.packed = appendBlock(b.packed, numbers)
	b.blocks = append(b.blocks, b.packed[start:])

	least := block(b.packed[start:]).least()
	b.keys.Text = binary.BigEndian.AppendUint64(b.keys.Text, uint64(least)^1<<63)
	b.keys.Ends = append(b.keys.Ends, len(b.keys.Text))
}

func (b *numberBuffer) moveBlocks(to *Sorter) error {
	if len(b.blocks) == 0 {
		return nil
	}
	err := to.Add(&b.keys, b.blocks)
	b.keys.Text = b.keys.Text[:0]
	b.keys.Ends = b.keys.Ends[:0]
	b.blocks = b.blocks[:0]
	b.packed = b.packed[:0]
	return err
}

// Finish makes the numbers ready to read.
func (n *Numbers) Finish(ctx context.Context, parallel Parallel) error {
	err := parallel(cap(n.idle), func(int) error { return n.flush(<-n.idle) })
	n.sorter.Budget.charge(-n.charged)
	if err != nil {
		return err
	}
	return n.sorter.Finish(ctx, parallel)
}

// Slice is a stretch of the sorted numbers, which have yet to be unpacked and put in order.
type Slice struct {
	blocks  []byte
	carried int // the blocks before this offset gave their numbers up to floor to earlier slices
	count   int // of the numbers in the blocks
	// Ceiling is also the first number of the next slice, unless this is the last.
	floor, ceiling int64
	last           bool
}

// Slices visits slices of about size numbers, in order.
func (n *Numbers) Slices(size int, visit func(*Slice) error) error {
	s := new(Slice)
	overlap := 0 // the numbers in the blocks that s shares with the slice before it
	err := n.sorter.Walk(Range{To: Partitions}, func(_, packed []byte) error {
		b := block(packed)
		if s.count >= overlap+max(size, overlap) {
			s.ceiling = b.least()
			next := s.carry()
			if err := visit(s); err != nil {
				return err
			}
			s, overlap = next, next.count
		}
		s.blocks = append(s.blocks, b...)
		s.count += b.count()
		return nil
	})
	if err != nil {
		return err
	}
	s.ceiling, s.last = math.MaxInt64, true
	return visit(s)
}

// carry starts the next slice with the blocks that reach past this one.
func (s *Slice) carry() *Slice {
	next := &Slice{floor: s.ceiling, blocks: make([]byte, 0, len(s.blocks)+len(s.blocks)/8)}
	for b := block(s.blocks); len(b) > 0; b = b[b.size():] {
		if b.greatest() > s.ceiling {
			next.blocks = append(next.blocks, b[:b.size()]...)
			next.count += b.count()
		}
	}
	next.carried = len(next.blocks)
	return next
}

// Sorted returns the slice's numbers in order, in the space of scratch, which it may grow.
func (s *Slice) Sorted(scratch *[]int64, unique bool) []int64 {
	*scratch = slices.Grow((*scratch)[:0], 2*s.count)[:2*s.count]
	count := 0
	for b := block(s.blocks); len(b) > 0; b = b[b.size():] {
		low := b.least()
		if len(s.blocks)-len(b) < s.carried {
			low = s.floor + 1
		}
		if low <= s.ceiling {
			count += b.unpack((*scratch)[count:], low, s.ceiling)
		}
	}

	numbers := (*scratch)[:count]
	sortNumbers(numbers, (*scratch)[count:2*count])
	if !unique {
		return numbers
	}

	numbers = slices.Compact(numbers)
	if !s.last && count > 0 && numbers[len(numbers)-1] == s.ceiling {
		return numbers[:len(numbers)-1] // the next slice starts with the same number
	}
	return numbers
}
