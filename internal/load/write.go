package load

import (
	"context"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/guard"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/sink"
)

// outcome is what became of a run's rows, over all of its phases.
type outcome struct {
	written               apply.Result
	duplicates, unchanged int64
	// rejects leaves out those that are in written.
	rejects stage.Rejects
}

func (o *outcome) add(counts diff.Counts) {
	o.duplicates += counts.Duplicates
	o.unchanged += counts.Unchanged
	o.rejects = o.rejects.Plus(counts.Rejects)
}

func (r *run) applyJob(d decisions) apply.Job {
	return apply.Job{
		Graph:    r.graph,
		Tx:       d.locked.Tx,
		Table:    d.locked.Table,
		Target:   d.target,
		Staged:   d.staged,
		Plan:     d.plan,
		Run:      r.report.Number,
		Workers:  r.job.Runtime.Budget.Workers,
		Progress: r.job.Progress,
	}
}

func (r *run) apply(ctx context.Context, d decisions, changes *diff.Diff, verdict guard.Verdict) (*outcome, error) {
	done := &outcome{rejects: d.staged.Rejects()}
	job := r.applyJob(d)
	job.CheckRejects = func(refused stage.Rejects) error {
		return r.guardRejects(d.target, d.staged, done.rejects.Plus(refused))
	}
	if r.job.DryRun {
		job.Preview = &catalog.Preview{Run: r.report.Run, Limit: r.job.Samples}
	}

	var err error
	if d.plan.Strategy.InBulk {
		done.written, err = apply.Fill(ctx, job, changes.NewRows)
		done.add(changes.Counts())
	} else {
		done.add(changes.Counts())
		err = r.applyChanges(ctx, d, job, changes, verdict, done)
	}
	if err != nil {
		return nil, err
	}

	// With no key, the deletes were weighed against the inserts, and the database may have refused some of those.
	if verdict.Delete && !d.plan.Strategy.Keyed {
		if _, err := guard.CheckDeletes(r.deletes(d, changes.Counts(), done.written.Counts.Inserted)); err != nil {
			return nil, err
		}
	}
	if job.Preview != nil {
		r.report.Changes = job.Preview.Diffs
	}
	return done, nil
}

// applyChanges writes the changes. If the database refuses a row that several lines made, those lines go through diff
// and apply once more, one by one, so that the result is still that of applying the file in order.
func (r *run) applyChanges(
	ctx context.Context, d decisions, job apply.Job, changes *diff.Diff, verdict guard.Verdict, done *outcome,
) error {
	writer, err := apply.Begin(ctx, job)
	if err != nil {
		return err
	}
	refused, err := writer.Write(ctx, changes.Changes, verdict.Delete)
	if err != nil {
		return err
	}

	if refused.Rows.Len() > 0 {
		try := func(c sink.Change) (string, error) { return writer.Try(ctx, c) }
		again, err := diff.Retry(ctx, r.diffJob(d), refused.Rows, try)
		if err != nil {
			return err
		}
		done.duplicates -= refused.Duplicates
		done.add(again.Counts())
		if err := writer.WriteAgain(ctx, again.Changes); err != nil {
			return err
		}
	}
	done.written, err = writer.Finish(ctx)
	return err
}
