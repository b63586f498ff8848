package apply

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/schema/image"
	"github.com/loader/loader/sink"
)

// Postponed is the changes to one of a run's tables that have to wait for the others. A run writes its tables parents
// first, then calls Delete for each, children first, and then Resume for each, parents first.
type Postponed struct {
	writer *writer
	// deletes wait until the rows that refer to theirs have been deleted or updated.
	deletes *change.Backlog
	// doomed has the image of each one's locator.
	doomed map[string]bool
	// rows were refused, and may need a unique value that one of those deletes frees, or a parent that is still to come.
	rows *engine.Sorted
}

// newPostponed returns nil if no change could have to wait.
func newPostponed(w *writer) *Postponed {
	if company := w.job.Company; !company.ChildrenFollow && !company.ParentsFollow && !company.DeletesFollow {
		return nil
	}
	byLine := func(dst []byte, row batcher.Row) []byte { return change.AppendPlace(dst, 0, uint64(row.Line())) }
	return &Postponed{
		writer:  w,
		doomed:  map[string]bool{},
		deletes: change.NewBacklog(w.job.Graph),
		rows:    w.job.Graph.Collect("postponed rows", func(*batcher.Schema) engine.KeyFunc { return byLine }),
	}
}

// HasDeletes reports whether any deletes are waiting.
func (p *Postponed) HasDeletes() bool { return p != nil && p.deletes.Len() > 0 }

// Deletes reports whether the delete of the row with this locator is waiting.
func (p *Postponed) Deletes(locator []batcher.Value) bool {
	return p.HasDeletes() && p.doomed[string(image.Append(nil, locator))]
}

// HasRows reports whether any inserts or updates are waiting. Resume may need their staged lines.
func (p *Postponed) HasRows() bool { return p != nil && p.rows.Len() > 0 }

// takeDeletes keeps a chunk if it is of deletes that must wait, and reports whether it has.
func (p *Postponed) takeDeletes(chunk []change.Change) (bool, error) {
	if p == nil || !p.writer.job.Company.ChildrenFollow || chunk[0].Op != sink.Delete {
		return false, nil
	}
	for _, c := range chunk {
		draft := c.Draft()
		p.doomed[string(image.Append(nil, draft.Locator))] = true
		if err := p.deletes.HoldDraft(draft); err != nil {
			return true, err
		}
	}
	return true, nil
}

// wants reports whether a refused row may be taken once the other tables have been written.
func (p *Postponed) wants(refusal sink.Outcome) bool {
	if p == nil {
		return false
	}
	company := p.writer.job.Company
	return p.HasDeletes() || company.DeletesFollow || company.ParentsFollow && refusal.LacksParent
}

func (p *Postponed) takeRow(c change.Change) error {
	packed := batcher.New(nil)
	defer packed.Release()
	draft := c.Draft()
	draft.Pack(packed)
	return p.rows.Add(packed)
}

// Delete applies the deletes. They may not cascade, since that could take rows which the run has counted as loaded.
func (p *Postponed) Delete(ctx context.Context) error {
	rows := p.writer.rows
	rows.KeepsChildren = true
	defer func() { rows.KeepsChildren = false }()
	return clearDeletes(ctx, p.deletes, rows)
}

// Resume gives the rows their last try. Any that are refused then go the way of other refused rows.
func (p *Postponed) Resume(ctx context.Context) error {
	w := p.writer
	w.postponed = nil
	w.refusals.restart(w)
	return w.write(ctx, p.rows.Rows())
}
