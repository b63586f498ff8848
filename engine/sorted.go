package engine

import (
	"context"
	"encoding/binary"
	"sync"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// KeyFunc appends a row's key to dst. Keys order as bytes do.
type KeyFunc func(dst []byte, row batcher.Row) []byte

// Keyer makes the KeyFunc for one batch, which may therefore keep scratch space.
type Keyer func(*batcher.Schema) KeyFunc

// HashFunc appends a row's key to dst and also returns the key's hash.
type HashFunc func(dst []byte, row batcher.Row) (key []byte, hash uint64)

// Hasher makes the HashFunc for one batch.
type Hasher func(*batcher.Schema) HashFunc

// Key is a KeyFunc that puts the hash in front of the key, in 8 big-endian bytes.
func (h HashFunc) Key(dst []byte, row batcher.Row) []byte {
	key, hash := h(binary.BigEndian.AppendUint64(dst, 0), row)
	binary.BigEndian.PutUint64(key[len(dst):], hash)
	return key
}

func (h Hasher) keyer() Keyer {
	return func(schema *batcher.Schema) KeyFunc { return h(schema).Key }
}

// Sorted is every row of a stream, ordered by key and then by Order. Rows keep
// their values by position, and the batches made from them have no schema.
type Sorted struct {
	graph  *Graph
	node   *node
	keyer  Keyer
	input  *Stream
	sorter *spill.Sorter
	once   sync.Once
	err    error
}

// Sort orders the stream's rows by key.
func (s Stream) Sort(name string, key Keyer) *Sorted {
	return s.SortBatches(name, func(b *batcher.Batch) (KeyFunc, error) { return key(b.Schema), nil })
}

// SortBatches is Sort for keys that need a look at each batch first. Prepare may change its
// rows. The KeyFunc is called once for each that is left, in order.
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

// PartitionBy spreads the stream's rows over ranges of their keys' hashes, which
// are worked on in parallel, and orders them by hash and then by key.
func (s Stream) PartitionBy(name string, hash Hasher) *Sorted { return s.Sort(name, hash.keyer()) }

// Collect returns a Sorted that stages fill with Add, as a second output.
func (g *Graph) Collect(name string, key Keyer) *Sorted { return g.newSorted(g.newNode(name), key) }

func (g *Graph) newSorted(n *node, key Keyer) *Sorted {
	s := &Sorted{graph: g, node: n, keyer: key, sorter: spill.NewSorter(spill.Options{
		Budget: g.budget, Dir: g.options.TempDir, Workers: g.pool.size, FanIn: g.options.FanIn, Compress: true,
	})}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.sorts = append(g.sorts, s)
	return s
}

var keysPool = sync.Pool{New: func() any { return new(spill.Keys) }}

// withKeys lends use the keys of a batch's rows.
func withKeys(b *batcher.Batch, keyOf KeyFunc, use func(*spill.Keys) error) error {
	keys := keysPool.Get().(*spill.Keys)
	defer keysPool.Put(keys)
	text, ends := keys.Text[:0], keys.Ends[:0]
	for _, row := range b.Rows {
		text = keyOf(text, row)
		ends = append(ends, len(text))
	}
	keys.Text, keys.Ends = text, ends
	return use(keys)
}

// Add copies a batch's rows into a Sorted from Collect. Many tasks may call it, until the first Wait.
func (s *Sorted) Add(b *batcher.Batch) error { return s.add(b, s.keyer(b.Schema)) }

func (s *Sorted) add(b *batcher.Batch, key KeyFunc) error {
	if len(b.Rows) == 0 {
		return nil
	}
	return withKeys(b, key, func(keys *spill.Keys) error { return s.sorter.Add(keys, b.Rows) })
}

// Wait is an action. It computes the rows unless that has been done.
func (s *Sorted) Wait(ctx context.Context) error {
	s.once.Do(func() {
		if s.input != nil {
			s.err = s.input.Run(ctx)
		}
		if s.err == nil {
			s.err = s.sorter.Finish(ctx, s.parallel(ctx))
		}
	})
	return s.err
}

func (s *Sorted) parallel(ctx context.Context) spill.Parallel {
	return func(n int, task func(int) error) error {
		created := time.Now()
		return s.graph.pool.parallel(ctx, s.node.name, n, func(i int) error {
			start := time.Now()
			err := task(i)
			s.graph.monitor.queue <- finished{Task: newTask(s.node.name, position{lane: i}, created, start)}
			return err
		})
	}
}

// Len returns the number of rows so far.
func (s *Sorted) Len() int64 { return s.sorter.Len() }

// Close frees the rows before the graph is closed. They cannot be read again.
func (s *Sorted) Close() { s.sorter.Close() }

// Rows streams the rows in order.
func (s *Sorted) Rows() Stream {
	return s.Reduce("read back", func() Combiner { return copier{} })
}

type copier struct{}

func (copier) Combine(out *batcher.Batch, left *Group, _ batcher.Row) error {
	for _, row := range left.Rows {
		out.Copy(row)
	}
	return nil
}

func (copier) Done() {}
