package apply

import (
	"context"
	"errors"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/sink"
)

// refusals sorts out the changes that the database refuses.
type refusals struct {
	job Job
	// postponed is nil if no row can wait for other tables.
	postponed *Postponed
	// deletes and retirements must happen, so they wait for the other changes.
	deletes *change.Backlog
	// orphans are rows whose parent may come later in the same files.
	orphans *change.Backlog
	// again holds the rows that are to have another try. It is nil once they are taken.
	again *Refused
	// tookOrphans is set once the orphans have had that try too.
	tookOrphans bool

	// rejected holds the rejects of the chunk in hand.
	rejected *batcher.Batch
	counts   stage.Rejects
}

func newRefusals(w *writer) *refusals {
	job := w.job
	return &refusals{
		job:       job,
		postponed: w.postponed,
		deletes:   change.NewBacklog(job.Graph),
		orphans:   change.NewBacklog(job.Graph),
		again:     newRefused(w),
		rejected:  batcher.New(nil),
	}
}

// restart readies them for more rows, which will not wait for other tables.
func (r *refusals) restart(w *writer) {
	r.postponed = nil
	r.again = newRefused(w)
	r.tookOrphans = false
}

// add is a change.RefusedFunc.
func (r *refusals) add(c change.Change, refusal sink.Outcome) error {
	switch {
	case c.IsForMissing():
		return r.deletes.Hold(c, refusal)
	case r.postponed.wants(refusal):
		return r.postponed.takeRow(c)
	case refusal.LacksParent && len(r.job.Plan.Definition.SelfReferences) > 0:
		return r.orphans.Hold(c, refusal)
	case r.deservesAnotherTry(c):
		return r.tryAgain(c)
	}
	r.reject(c, refusal.Refusal)
	return nil
}

// A change's tag is the number of lines that were merged into it.
func (r *refusals) deservesAnotherTry(c change.Change) bool { return r.again != nil && c.Tag > 1 }

func (r *refusals) tryAgain(c change.Change) error {
	r.again.Duplicates += c.Tag - 1
	return r.again.Rows.Add(&batcher.Batch{Rows: []batcher.Row{c.Values}})
}

func (r *refusals) reject(c change.Change, reason string) {
	line := c.Values.Line()
	r.rejected.Reject(line, c.Values.Raw(), reason)
	r.counts.Add(r.job.Staged.FileOf(line), 1)
}

// flush hands the rejects on, and fails if there are too many by now.
func (r *refusals) flush() error {
	if err := r.job.Graph.KeepRejects(r.rejected); err != nil {
		return err
	}
	return r.job.Verdict.Rejects.After(r.counts).Check()
}

// retry applies the changes that have waited for the others.
func (r *refusals) retry(ctx context.Context, rows *change.Writer) error {
	if err := r.orphans.Retry(ctx, rows); err != nil {
		return err
	}
	return r.deletes.Retry(ctx, rows)
}

// clearDeletes comes after the last try of the other rows, which may take children away from those to be deleted.
func clearDeletes(ctx context.Context, deletes *change.Backlog, rows *change.Writer) error {
	err := deletes.Clear(ctx, rows)
	if stuck, ok := errors.AsType[*change.StuckError](err); ok {
		verb := "delete"
		if stuck.Op == sink.Update {
			verb = "retire"
		}
		return fmt.Errorf("cannot %s the rows that the file lacks: %w", verb, stuck)
	}
	return err
}

// takeAgain returns the next rows that deserve another try, or nil. Orphans come last, since the try of the others may
// bring their parents.
func (r *refusals) takeAgain(ctx context.Context, w *writer) (*Refused, error) {
	if r.tookOrphans {
		return nil, nil
	}
	if r.again == nil {
		r.again = newRefused(w)
	}
	if r.again.Rows.Len() == 0 {
		r.tookOrphans = true
		if err := r.takeOrphans(ctx); err != nil {
			return nil, err
		}
	}
	again := r.again
	r.again = nil
	if again.Rows.Len() == 0 {
		return nil, nil
	}
	return again, nil
}

// takeOrphans picks the orphans that deserve another try. The others go on waiting.
func (r *refusals) takeOrphans(ctx context.Context) error {
	return r.orphans.Drain(ctx, func(chunk []change.Change) error {
		for _, c := range chunk {
			keep := func(c change.Change) error { return r.orphans.HoldDraft(c.Draft()) }
			if r.deservesAnotherTry(c) {
				keep = r.tryAgain
			}
			if err := keep(c); err != nil {
				return err
			}
		}
		return nil
	})
}

// rejectOrphans gives up on the rows whose parents never came.
func (r *refusals) rejectOrphans(ctx context.Context) error {
	return r.orphans.Drain(ctx, func(chunk []change.Change) error {
		for _, c := range chunk {
			r.reject(c, c.Reason)
		}
		return r.flush()
	})
}
