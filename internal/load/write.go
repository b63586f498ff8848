package load

import (
	"context"
	"errors"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/guard"
	"github.com/loader/loader/internal/load/retry"
	"github.com/loader/loader/internal/load/stage"
)

// outcome is what became of the rows that were staged.
type outcome struct {
	// compared counts those that never became changes.
	compared diff.Counts
	written  apply.Result
	// samples are some of a dry run's changes.
	samples []catalog.Diff
}

func (o *outcome) rejects() stage.Rejects { return o.compared.Rejects.Plus(o.written.Rejects) }

func (r *run) applyJob(d decisions) apply.Job {
	return apply.Job{
		Graph:      r.graph,
		Tx:         d.locked.Tx,
		Table:      d.locked.Table,
		Target:     d.target,
		Staged:     d.staged,
		Plan:       d.plan,
		Run:        r.report.Number,
		Workers:    r.job.Runtime.Budget.Workers,
		Progress:   r.job.Progress,
		DigestTest: r.job.test.digests,
	}
}

// apply writes the rows, gives those that the database refused another try, and finishes the table.
func (r *run) apply(ctx context.Context, d decisions, changes *diff.Diff, verdict guard.Verdict) (*outcome, error) {
	job := r.applyJob(d)
	job.Verdict = verdict
	if r.job.DryRun {
		job.Preview = &catalog.Preview{Run: r.report.Run, Limit: r.job.Samples}
	}

	written, err := apply.Write(ctx, job, changes)
	if err != nil {
		return nil, r.countRejectsOf(err)
	}
	retried, err := retry.Run(ctx, r.diffJob(d), written)
	if err != nil {
		return nil, r.countRejectsOf(err)
	}
	d.staged.ByKey.Close() // Building an index needs the memory.
	result, err := written.Finish(ctx)
	if err != nil {
		return nil, r.countRejectsOf(err)
	}

	done := &outcome{compared: changes.Counts().Plus(retried), written: result}
	if job.Preview != nil {
		done.samples = job.Preview.Diffs
	}
	return done, nil
}

// countRejectsOf reports how many rejects there were, if that is why the writing stopped. It returns err.
func (r *run) countRejectsOf(err error) error {
	if tooMany, ok := errors.AsType[*guard.RejectsError](err); ok {
		r.report.Rejected = tooMany.Rejected
	}
	return err
}
