package change

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Backlog holds changes that the database has refused for now. Another change may yet clear the way, as deleting a
// child does for its parent, or inserting a parent for its child.
type Backlog struct {
	graph *engine.Graph
	held  *engine.Sorted
	// op and reason are those of the latest refusal.
	op     sink.Op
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

// Len returns the number of changes that it holds.
func (b *Backlog) Len() int64 { return b.held.Len() }

// Hold keeps a refused change. It is a RefusedFunc.
func (b *Backlog) Hold(c Change, refusal sink.Outcome) error {
	draft := c.Draft()
	draft.Reason = refusal.Refusal
	return b.HoldDraft(draft)
}

// HoldDraft keeps a change that is to wait for all the others.
func (b *Backlog) HoldDraft(draft Draft) error {
	b.op = draft.Op
	b.reason = draft.Reason
	packed := batcher.New(nil)
	defer packed.Release()
	draft.Pack(packed)
	return b.held.Add(packed)
}

// Retry applies the changes again, for as long as some succeed. Those that never do are what it then holds.
func (b *Backlog) Retry(ctx context.Context, w *Writer) error {
	for b.held.Len() > 0 {
		ordered, err := inReferenceOrder(ctx, b.graph, w, b.held)
		if err != nil {
			return err
		}
		rest := NewBacklog(b.graph)
		apply := func(chunk []Change) error { return w.Apply(ctx, chunk, rest.Hold) }
		if err := NewChunker(ordered.Rows(), apply).Run(ctx); err != nil {
			return err
		}

		isStuck := rest.held.Len() == b.held.Len()
		ordered.Close()
		b.held.Close()
		*b = *rest
		if isStuck {
			break
		}
	}
	return nil
}

// Drain visits the changes that are held, each with the Reason for which it was last refused, and forgets them.
func (b *Backlog) Drain(ctx context.Context, visit func([]Change) error) error {
	held := b.held
	if held.Len() == 0 {
		return nil
	}
	defer held.Close()
	*b = *NewBacklog(b.graph)
	return NewChunker(held.Rows(), visit).Run(ctx)
}

// StuckError reports changes that the database keeps refusing.
type StuckError struct {
	Rows int64
	// Op and Reason are those of one of them.
	Op     sink.Op
	Reason string
}

func (e *StuckError) Error() string {
	return fmt.Sprintf("the database refuses %d of them: %s", e.Rows, e.Reason)
}

// Clear is Retry for changes that must happen. If any is left, it returns a StuckError.
func (b *Backlog) Clear(ctx context.Context, w *Writer) error {
	if err := b.Retry(ctx, w); err != nil {
		return err
	}
	if b.held.Len() > 0 {
		return &StuckError{Rows: b.held.Len(), Op: b.op, Reason: b.reason}
	}
	return nil
}
