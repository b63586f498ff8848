// Package undo takes a run back, as a new run.
//
// It makes the inverse of each change that the run recorded, finds the rows that the run wrote, and applies the
// inverses, latest first. If any of those rows has been edited since, it refuses.
//
// The tables of one run are taken back together, in the reverse of the order in which they were written.
package undo

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

// Job is an undo to be run.
type Job struct {
	DB      sink.DB
	Runtime pipeline.Runtime
	// Number is that of the run to take back.
	Number  int64
	Cascade bool
	DryRun  bool
	// Samples is how many changes of each kind a dry run shows.
	Samples int
}

// Run runs the job. There is a report however it ends.
func Run(ctx context.Context, job Job) (*catalog.Report, error) {
	run, err := catalog.Get(ctx, job.DB, job.Number)
	if err != nil {
		report := newReport(job, new(catalog.Run))
		return report, report.Stop(err)
	}

	u := &undo{job: job}
	u.attempt = catalog.Attempt{DB: job.DB, DryRun: job.DryRun, Work: u.work}
	for _, part := range run.Parts() {
		report := newReport(job, part)
		u.reports = append(u.reports, report)
		u.attempt.Parts = append(u.attempt.Parts, catalog.Part{Run: report.Run})
	}
	err = u.attempt.Do(ctx)
	return catalog.Combine(u.reports), err
}

// newReport returns the report of taking one part of a run back.
func newReport(job Job, undone *catalog.Run) *catalog.Report {
	report := catalog.NewReport(catalog.ModeUndo)
	report.Undoes = job.Number
	report.Part = undone.Part
	report.Table = undone.Table
	report.Key = undone.Key
	report.Scope = undone.Scope
	report.AddedFor = undone.AddedFor
	return report
}

// undo is a job on its way.
type undo struct {
	job     Job
	attempt catalog.Attempt
	// reports has one for each part of the run.
	reports []*catalog.Report
}

// work is the whole undo, inside its transaction.
func (u *undo) work(ctx context.Context, tables []catalog.Locked) error {
	parts, err := u.findParts(ctx, tables)
	if err != nil {
		return err
	}
	if err := u.attempt.TakeNumber(ctx, tables[0].Tx); err != nil {
		return err
	}
	graph := u.job.Runtime.NewGraph()
	defer graph.Close()
	now := time.Now()

	// Rows that were deleted after their children come back before them.
	for _, p := range parts {
		if err := p.open(ctx, graph, u.job, now); err != nil {
			return err
		}
		if err := p.restoreLateDeletes(ctx, graph); err != nil {
			return err
		}
	}
	for _, p := range slices.Backward(parts) {
		if err := p.restore(ctx, graph); err != nil {
			return err
		}
	}
	if err := unblock(ctx, parts); err != nil {
		return err
	}
	for _, p := range slices.Backward(parts) {
		if err := p.finish(ctx); err != nil {
			return err
		}
	}
	return nil
}

// unblock tries again the changes that one table has refused, for as long as another table makes way for some.
func unblock(ctx context.Context, parts []*part) error {
	for before := int64(math.MaxInt64); len(parts) > 1; {
		var blocked int64
		for _, p := range parts {
			if p.restorer == nil {
				continue
			}
			if err := p.restorer.blocked.Retry(ctx, p.restorer.writer); err != nil {
				return err
			}
			blocked += p.restorer.blocked.Len()
		}
		if blocked == 0 || blocked == before {
			break
		}
		before = blocked
	}
	return nil
}
