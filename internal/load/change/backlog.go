package change

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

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
