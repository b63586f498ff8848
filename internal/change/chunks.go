package change

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Chunks have fixed bounds, because a database checks some constraints only at
// the end of a statement, and no tuning flag may change a result.
const (
	chunkRows  = 2000
	chunkBytes = 2 << 20
)

// EachChunk runs a stream of changes and visits them in chunks that are all deletes or have none.
func EachChunk(ctx context.Context, changes engine.Stream, t *sink.Table, visit func([]batcher.Row) error) error {
	chunk := batcher.New(nil)
	flush := func() error {
		full := chunk
		defer full.Release()
		if chunk = batcher.New(nil); len(full.Rows) == 0 {
			return nil
		}
		return visit(full.Rows)
	}
	err := changes.Each(ctx, "write", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			if n := len(chunk.Rows); n == chunkRows || chunk.Size() >= chunkBytes ||
				n > 0 && (t.OpOf(row) == sink.Delete) != (t.OpOf(chunk.Rows[0]) == sink.Delete) {
				if err := flush(); err != nil {
					return err
				}
			}
			chunk.Copy(row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// Backlog holds changes that must happen but were refused. Another change may
// yet clear the way, as deleting a child does for its parent.
type Backlog struct {
	graph  *engine.Graph
	held   *engine.Sorted
	reason string
}

// NewBacklog returns an empty backlog.
func NewBacklog(g *engine.Graph) *Backlog {
	var next uint64
	// The latest first: what blocked a change is likelier to have come after it than before.
	return &Backlog{graph: g, held: g.Collect("backlog", func(*batcher.Schema) engine.KeyFunc {
		return func(dst []byte, _ batcher.Row) []byte {
			next--
			return binary.BigEndian.AppendUint64(dst, next)
		}
	})}
}

// Hold keeps a refused change. It fits Writer.Apply.
func (b *Backlog) Hold(change batcher.Row, reason string) error {
	b.reason = reason
	return b.held.Add(&batcher.Batch{Rows: []batcher.Row{change}})
}

// StuckError reports changes that the database keeps refusing.
type StuckError struct {
	Rows   int64
	Reason string
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("the database refuses %d of them: %s", e.Rows, e.Reason)
}

// Clear applies the changes again for as long as some succeed.
func (b *Backlog) Clear(ctx context.Context, w *Writer) error {
	for b.held.Len() > 0 {
		rest := NewBacklog(b.graph)
		err := EachChunk(ctx, b.held.Rows(), w.Table, func(chunk []batcher.Row) error { return w.Apply(ctx, chunk, rest.Hold) })
		if err != nil {
			return err
		}
		if rest.held.Len() == b.held.Len() {
			return &StuckError{rest.held.Len(), rest.reason}
		}
		b.held.Close()
		b = rest
	}
	return nil
}

// Add adds a change to out. Locate gives part i of the row's locator, and is nil for an insert.
func Add(out *batcher.Batch, t *sink.Table, op sink.Op, line int64, raw []byte, values []batcher.Value, locate func(i int) batcher.Value, extra ...batcher.Value) {
	end := t.LocatorAt(len(t.Locator))
	out.Begin(line, raw, end+len(extra))
	for i, v := range values {
		out.Set(i, v)
	}
	out.Set(len(t.Columns), batcher.IntegerValue(int64(op)))
	for i := 0; i < len(t.Locator) && locate != nil; i++ {
		out.Set(t.LocatorAt(i), locate(i))
	}
	for i, v := range extra {
		out.Set(end+i, v)
	}
	out.End()
}
