package engine

import (
	"context"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Numbers sorts bare integers, many times faster than Records can.
// Stages fill it with Add, but only with as many as Admit has allowed.
type Numbers struct {
	numbers *spill.Numbers
	sorted  *Sorted
}

// CollectNumbers returns an empty Numbers.
func (g *Graph) CollectNumbers(name string) Numbers {
	sorted := g.Collect(name, nil)
	sorted.sorter.Compress = false // The numbers are packed already.
	return Numbers{numbers: spill.NewNumbers(sorted.sorter), sorted: sorted}
}

// Admit reports whether count more numbers may be added. Past a limit, they could not be merged within the graph's
// memory. One goroutine at a time may call it.
func (n Numbers) Admit(count int) bool { return n.numbers.Admit(count) }

// Add copies numbers in. It is safe for concurrent use until the stream runs.
func (n Numbers) Add(numbers []int64) error { return n.numbers.Add(numbers) }

var numberBuffers = sync.Pool{New: func() any { return new([]int64) }}

// Stream gives the numbers back in order, once all have been added. It can run only once.
//
// Workers call toBatch on successive slices of the numbers, many at once. It must not keep the slice.
func (n Numbers) Stream(name string, unique bool, toBatch func(sorted []int64) *batcher.Batch) Stream {
	g := n.sorted.graph
	slices := func(ctx context.Context, emit func(*spill.Slice) error) error {
		if err := n.numbers.Finish(ctx, n.sorted.parallel(ctx)); err != nil {
			return err
		}
		return n.numbers.Slices(g.options.BatchBytes/16, emit)
	}
	return Read(g, name, slices, func(slice *spill.Slice) (*batcher.Batch, error) {
		buffer := numberBuffers.Get().(*[]int64)
		defer numberBuffers.Put(buffer)
		return toBatch(slice.Sorted(buffer, unique)), nil
	})
}
