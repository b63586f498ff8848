package change

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

// Backlog holds changes that must happen but were refused. Another change may yet clear the way, as deleting a child
// does for its parent.
type Backlog struct {
	graph  *engine.Graph
	held   *engine.Sorted
	reason string
}

// NewBacklog returns an empty backlog.
func NewBacklog(g *engine.Graph) *Backlog {
	// What blocked a change is likelier to have come after it than before, so the latest is tried first.
	var countdown uint64
	latestFirst := func(dst []byte, _ batcher.Row) []byte {
		countdown--
		return binary.BigEndian.AppendUint64(dst, countdown)
	}
	held := g.Collect("backlog", func(*batcher.Schema) engine.KeyFunc { return latestFirst })
	return &Backlog{graph: g, held: held}
}

// Hold keeps a refused change. It is a RefusedFunc.
func (b *Backlog) Hold(c Change, reason string) error {
	b.reason = reason
	packed := batcher.New(nil)
	defer packed.Release()
	draft := c.draft()
	draft.Pack(packed)
	return b.held.Add(packed)
}

// StuckError reports changes that the database keeps refusing.
type StuckError struct {
	Rows   int64
	Reason string
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("the database refuses %d of them: %s", e.Rows, e.Reason)
}

// Clear applies the changes again, for as long as some succeed.
func (b *Backlog) Clear(ctx context.Context, w *Writer) error {
	for b.held.Len() > 0 {
		rest := NewBacklog(b.graph)
		apply := func(chunk []Change) error { return w.Apply(ctx, chunk, rest.Hold) }
		if err := NewChunker(b.held.Rows(), apply).Run(ctx); err != nil {
			return err
		}
		if rest.held.Len() == b.held.Len() {
			return &StuckError{Rows: rest.held.Len(), Reason: rest.reason}
		}
		b.held.Close()
		b = rest
	}
	return nil
}
