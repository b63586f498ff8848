package engine

import (
	"context"
	"sync"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Sorted is every row of a stream, ordered by key and then by [batcher.Row.Order].
// Rows keep their values by position, and the batches made from them have no schema.
type Sorted struct {
	graph  *Graph
	node   *node
	sorter *spill.Sorter
	input  *Stream // set if it comes from Sort
	keyer  Keyer   // set if it comes from Collect

	filled  sync.Once
	fillErr error
}

// Sort orders the stream's rows by key.
func (s Stream) Sort(name string, key Keyer) *Sorted {
	return s.SortBatches(name, func(b *batcher.Batch) (KeyFunc, error) { return key(b.Schema), nil })
}

// SortBatches is Sort for keys that need a look at each batch first. The function prepare may change the batch's rows.
// Its KeyFunc is called once for each row that is left, in order.
func (s Stream) SortBatches(name string, prepare func(*batcher.Batch) (KeyFunc, error)) *Sorted {
	var sorted *Sorted
	input := s.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		key, err := prepare(b)
		if err != nil {
			return nil, err
		}
		return b, sorted.add(b, key)
	})
	sorted = s.graph.newSorted(input.node, nil)
	sorted.input = &input
	return sorted
}

// PartitionBy orders the stream's rows by their keys' hashes, and then by key.
// That spreads them evenly over ranges, which are worked on in parallel.
func (s Stream) PartitionBy(name string, hash Hasher) *Sorted { return s.Sort(name, hash.keyer()) }

// Collect returns a Sorted that stages fill with Add, as a second output.
func (g *Graph) Collect(name string, key Keyer) *Sorted { return g.newSorted(g.newNode(name), key) }

func (g *Graph) newSorted(n *node, key Keyer) *Sorted {
	sorter := spill.NewSorter(spill.Options{
		Budget:   g.budget,
		Dir:      g.options.TempDir,
		Workers:  g.pool.size,
		FanIn:    g.options.FanIn,
		Compress: true,
	})
	s := &Sorted{graph: g, node: n, sorter: sorter, keyer: key}

	g.mu.Lock()
	defer g.mu.Unlock()
	g.sorts = append(g.sorts, s)
	return s
}

// Add copies a batch's rows into a Sorted from Collect. Many tasks may call it, until an action fills or reads s.
func (s *Sorted) Add(b *batcher.Batch) error { return s.add(b, s.keyer(b.Schema)) }

func (s *Sorted) add(b *batcher.Batch, key KeyFunc) error {
	if len(b.Rows) == 0 {
		return nil
	}
	return withKeys(b, key, func(keys *spill.Keys) error { return s.sorter.Add(keys, b.Rows) })
}

// fill runs the input and sorts its rows. Later calls return the result of the first.
func (s *Sorted) fill(ctx context.Context) error {
	s.filled.Do(func() { s.fillErr = s.compute(ctx) })
	return s.fillErr
}

func (s *Sorted) compute(ctx context.Context) error {
	if s.input != nil {
		if err := s.input.Run(ctx); err != nil {
			return err
		}
	}
	return s.sorter.Finish(ctx, s.parallel(ctx))
}

// parallel lets the sorter run its own tasks on the pool, where they count as this stage's.
func (s *Sorted) parallel(ctx context.Context) spill.Parallel {
	return func(n int, task func(int) error) error {
		created := time.Now()
		return s.graph.pool.parallel(ctx, s.node.name, n, func(i int) error {
			start := time.Now()
			err := task(i)
			s.graph.monitor.record(newTask(s.node.name, position{lane: i}, created, start))
			return err
		})
	}
}

// Len returns the number of rows so far.
func (s *Sorted) Len() int64 { return s.sorter.Len() }

// Close frees the rows before the graph is closed. They cannot be read again.
func (s *Sorted) Close() { s.sorter.Close() }
