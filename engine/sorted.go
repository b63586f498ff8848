package engine

import (
	"context"
	"encoding/binary"
	"sync"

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

// keyer puts the hash in front of the key, in 8 big-endian bytes.
func (h Hasher) keyer() Keyer {
	return func(schema *batcher.Schema) KeyFunc {
		hashOf := h(schema)
		return func(dst []byte, row batcher.Row) []byte {
			key, hash := hashOf(binary.BigEndian.AppendUint64(dst, 0), row)
			binary.BigEndian.PutUint64(key[len(dst):], hash)
			return key
		}
	}
}

// Sorted is every row of a stream, ordered by key and then by line. Rows keep
// their values by position, and the batches made from them have no schema.
type Sorted struct {
	graph  *Graph
	name   string
	keyer  Keyer
	input  *Stream
	sorter *spill.Sorter
	once   sync.Once
	err    error
}

// Sort orders the stream's rows by key.
func (s Stream) Sort(name string, key Keyer) *Sorted {
	sorted := s.graph.Collect(name, key)
	sorted.input = new(s.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) { return b, sorted.Add(b) }))
	return sorted
}

// PartitionBy spreads the stream's rows over ranges of their keys' hashes, which
// are worked on in parallel, and orders them by hash and then by key.
func (s Stream) PartitionBy(name string, hash Hasher) *Sorted { return s.Sort(name, hash.keyer()) }

// Collect returns a Sorted that stages fill with Add, as a second output.
func (g *Graph) Collect(name string, key Keyer) *Sorted {
	s := &Sorted{graph: g, name: name, keyer: key, sorter: spill.NewSorter(spill.Options{
		Budget: g.budget, Dir: g.options.TempDir, Workers: g.pool.size, FanIn: g.options.FanIn,
	})}
	g.sorts = append(g.sorts, s)
	return s
}

var keysPool = sync.Pool{New: func() any { return new(spill.Keys) }}

// withKeys lends use the keys of a batch's rows.
func withKeys(b *batcher.Batch, keyer Keyer, use func(*spill.Keys) error) error {
	keys := keysPool.Get().(*spill.Keys)
	defer keysPool.Put(keys)
	text, ends, keyOf := keys.Text[:0], keys.Ends[:0], keyer(b.Schema)
	for _, row := range b.Rows {
		text = keyOf(text, row)
		ends = append(ends, len(text))
	}
	keys.Text, keys.Ends = text, ends
	return use(keys)
}

// Add copies in a batch's rows. Many tasks may call it, until the first Wait.
func (s *Sorted) Add(b *batcher.Batch) error {
	if len(b.Rows) == 0 {
		return nil
	}
	return withKeys(b, s.keyer, func(keys *spill.Keys) error { return s.sorter.Add(keys, b.Rows) })
}

// Wait is an action. It computes the rows unless that has been done.
func (s *Sorted) Wait(ctx context.Context) error {
	s.once.Do(func() {
		if s.input != nil {
			s.err = s.input.drain(ctx)
		}
		if s.err == nil {
			s.err = s.sorter.Finish(ctx, s.parallel(ctx))
		}
	})
	return s.err
}

func (s *Sorted) parallel(ctx context.Context) spill.Parallel {
	return func(n int, task func(int) error) error { return s.graph.pool.parallel(ctx, s.name, n, task) }
}

// Len returns the number of rows so far.
func (s *Sorted) Len() int64 { return s.sorter.Len() }

// Close frees the rows before the graph is closed. They cannot be read again.
func (s *Sorted) Close() { s.sorter.Close() }

// Rows streams the rows in order.
func (s *Sorted) Rows() Stream {
	return s.Reduce(s.name, func() Combiner { return copier{} })
}

type copier struct{}

func (copier) Combine(out *batcher.Batch, left *Group, _ batcher.Row) error {
	for _, row := range left.Rows {
		out.Copy(row)
	}
	return nil
}

func (copier) Done() {}
