package engine

import (
	"context"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Numbers sorts bare integers, many times faster than Records can. Stages fill it
// with Add, but only with as many as Admit has allowed.
type Numbers struct {
	*spill.Numbers
	sorted *Sorted
}

// CollectNumbers returns an empty Numbers.
func (g *Graph) CollectNumbers(name string) Numbers {
	sorted := g.Collect(name, nil)
	sorted.sorter.Compress = false // they are packed already
	return Numbers{spill.NewNumbers(sorted.sorter), sorted}
}

var numbersPool = sync.Pool{New: func() any { return new([]int64) }}

// Stream makes batches whose Numbers are in order, once all have been added. It can run only once.
func (n Numbers) Stream(name string, unique bool) Stream {
	g := n.sorted.graph
	slices := func(ctx context.Context, emit func(*spill.Slice) error) error {
		if err := n.Finish(ctx, n.sorted.parallel(ctx)); err != nil {
			return err
		}
		return n.Slices(g.options.BatchBytes/16, emit)
	}
	return Read(g, name, slices, func(slice *spill.Slice) (*batcher.Batch, error) {
		scratch, b := numbersPool.Get().(*[]int64), batcher.New(nil)
		defer numbersPool.Put(scratch)
		b.Numbers = append(b.Numbers, slice.Sorted(scratch, unique)...)
		return b, nil
	})
}
