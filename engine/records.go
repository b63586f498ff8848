package engine

import (
	"bytes"
	"context"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Records sorts bare keys and payloads, by key and then by payload. It is a
// Sorted without the rows' headers, which would outweigh a short line.
type Records struct{ sorted *Sorted }

// RecordFunc appends a row's key to keys and its payload to payloads.
type RecordFunc func(keys, payloads []byte, row batcher.Row) (_, _ []byte, err error)

type recordBuffers struct {
	keys     spill.Keys
	text     []byte
	payloads []batcher.Row
}

var recordsPool = sync.Pool{New: func() any { return new(recordBuffers) }}

// CollectRecords returns an empty Records, which stages fill with Add.
func (g *Graph) CollectRecords(name string) Records {
	sorted := g.Collect(name, nil)
	sorted.sorter.Compress = false // they have no headers to squeeze out
	return Records{sorted}
}

// Add adds a record for each row. Many tasks may call it, until the first Wait.
func (r Records) Add(b *batcher.Batch, record RecordFunc) (err error) {
	buffers := recordsPool.Get().(*recordBuffers)
	defer recordsPool.Put(buffers)
	keys, ends, text, payloads := buffers.keys.Text[:0], buffers.keys.Ends[:0], buffers.text[:0], buffers.payloads[:0]
	for i := 0; i < len(b.Rows) && err == nil; i++ {
		start := len(text)
		keys, text, err = record(keys, text, b.Rows[i])
		ends, payloads = append(ends, len(keys)), append(payloads, text[start:])
	}
	if *buffers = (recordBuffers{spill.Keys{Text: keys, Ends: ends}, text, payloads}); err != nil || len(ends) == 0 {
		return err
	}
	return r.sorted.sorter.Add(&buffers.keys, payloads)
}

// Fill returns an action that sorts the records, unless that has been done.
func (r Records) Fill() Action { return r.sorted.Fill() }

// Wait is an action. It sorts the records unless that has been done.
func (r Records) Wait(ctx context.Context) error { return r.sorted.Wait(ctx) }

// Encode streams batches that have no rows, and whose Encoded holds what encode
// appends for the records, in order. With unique, it sees only the first of each key.
func (r Records) Encode(name string, unique bool, encode func(dst, key, payload []byte) []byte) Stream {
	s := r.sorted
	// Large batches let later ranges be merged while an earlier one is written.
	limit := 4 * s.graph.options.BatchBytes
	n := s.graph.newNode(name, s.node)
	return Stream{s.graph, n, func(ctx context.Context) (lanes []lane, err error) {
		if err := s.Wait(ctx); err != nil {
			return nil, err
		}
		for _, part := range s.sorter.Ranges(limit) {
			taken := new(int)
			l := batchLane(n.name, func(_ context.Context, emit func(*batcher.Batch) error) error {
				var last []byte
				out := batcher.New(nil)
				err := s.sorter.Walk(part, func(key, payload []byte) error {
					if *taken++; unique {
						if last != nil && bytes.Equal(key, last) {
							return nil
						}
						last = append(append(last[:0], key...), 0)[:len(key)] // never nil again
					}
					if out.Encoded = encode(out.Encoded, key, payload); len(out.Encoded) < limit {
						return nil
					}
					full := out
					out = batcher.New(nil)
					return emit(full)
				})
				if err != nil {
					return err
				}
				return emit(out)
			})
			l.taken = taken
			lanes = append(lanes, l)
		}
		return lanes, nil
	}}
}
