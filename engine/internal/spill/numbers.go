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
// It cuts each bufferful into blocks whose ranges do not overlap, and the sorter
// orders the blocks by their least numbers. Any number then lies within at most one
// block of each bufferful, so a Slice needs only a few blocks besides its own.
type Numbers struct {
	sorter  *Sorter
	idle    chan *bufferful
	size    int // of a bufferful
	room    int // for this many more numbers
	charged int
}

type bufferful struct {
	numbers, spare []int64
	keys           Keys
	blocks         []batcher.Row
	packed         []byte
}

// NewNumbers takes over an empty sorter.
func NewNumbers(s *Sorter) *Numbers {
	limit, count := s.Budget.limit, len(s.shards)
	n := &Numbers{sorter: s, idle: make(chan *bufferful, count), size: min(max(limit/128/count, 64), 4<<20)}
	n.room = n.size * max(limit/(512*blockNumbers), 8)
	for range count {
		n.idle <- new(bufferful)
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
func (n *Numbers) Add(numbers []int64) (err error) {
	b := <-n.idle
	defer func() { n.idle <- b }()
	for len(numbers) > 0 && err == nil {
		some := numbers[:min(len(numbers), n.size-len(b.numbers))]
		if len(b.numbers) > n.size/16 { // no more copying as it grows
			b.numbers = slices.Grow(b.numbers, n.size-len(b.numbers))
		}
		if b.numbers, numbers = append(b.numbers, some...), numbers[len(some):]; len(b.numbers) == n.size {
			err = n.flush(b)
		}
	}
	return err
}

func (n *Numbers) flush(b *bufferful) (err error) {
	add := func() {
		if err == nil && len(b.blocks) > 0 {
			err = n.sorter.Add(&b.keys, b.blocks)
		}
		b.keys.Text, b.keys.Ends, b.blocks, b.packed = b.keys.Text[:0], b.keys.Ends[:0], b.blocks[:0], b.packed[:0]
	}
	b.spare = slices.Grow(b.spare[:0], len(b.numbers))[:len(b.numbers)]
	cutBlocks(b.numbers, b.spare, func(numbers []int64) {
		start := len(b.packed)
		b.packed = appendBlock(b.packed, numbers)
		b.blocks = append(b.blocks, b.packed[start:])
		b.keys.Text = binary.BigEndian.AppendUint64(b.keys.Text, uint64(block(b.packed[start:]).least())^1<<63)
		if b.keys.Ends = append(b.keys.Ends, len(b.keys.Text)); len(b.packed) >= n.sorter.Budget.chunkSize/64 {
			add()
		}
	})
	add()
	b.numbers = b.numbers[:0]
	return err
}

// Finish makes the numbers ready to read.
func (n *Numbers) Finish(ctx context.Context, parallel Parallel) error {
	err := parallel(cap(n.idle), func(int) error { return n.flush(<-n.idle) })
	if n.sorter.Budget.charge(-n.charged); err != nil {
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
	s, overlap := new(Slice), 0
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
		s.blocks, s.count = append(s.blocks, b...), s.count+b.count()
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
			next.blocks, next.count = append(next.blocks, b[:b.size()]...), next.count+b.count()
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
	if numbers = slices.Compact(numbers); !s.last && count > 0 && numbers[len(numbers)-1] == s.ceiling {
		return numbers[:len(numbers)-1]
	}
	return numbers
}
