package load

import (
	"context"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/guard"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// The functions here call the first four phases, and put what those find into the report.

func (r *run) resolveJob() resolve.Job {
	return resolve.Job{Settings: r.job.Target, Rules: r.pipe.Rules, IsStream: r.pipe.IsTopic()}
}

func (r *run) resolve(ctx context.Context, locked catalog.Locked) (*resolve.Target, error) {
	job := r.resolveJob()
	if job.IsStream && !r.job.isBatch {
		return nil, fault.Usage("a topic is loaded by the loader command, which keeps its offsets")
	}
	found, err := resolve.Find(ctx, locked)
	if err != nil {
		return nil, err
	}
	return resolve.New(job, found)
}

func (r *run) stageJob(table sink.Table, target *resolve.Target) stage.Job {
	return stage.Job{
		Graph:      r.graph,
		Pipeline:   r.pipe,
		Target:     target,
		Table:      table,
		Drop:       r.job.Drop,
		Hash:       r.job.test.hash,
		Parts:      r.scanParts(),
		KeepsAll:   r.keepsAll || len(r.job.Checks) > 0, // A check must see unchanged lines too.
		DigestTest: r.job.test.digests,
	}
}

// scanParts returns how many connections may scan the table.
func (r *run) scanParts() int {
	budget := r.job.Runtime.Budget
	return min(budget.Workers, budget.MaxBatches, stored.MaxParts)
}

func (r *run) stage(ctx context.Context, table sink.Table, target *resolve.Target) (*stage.Result, error) {
	r.job.Progress.beginReading(r.pipe.Reader)
	staged, err := stage.Run(ctx, r.stageJob(table, target))
	r.report.Describe(r.pipe.Summary()) // A run that failed also says how far it read.
	if err != nil {
		return nil, err
	}
	r.note(staged.Notes...)
	return staged, nil
}

func (r *run) plan(
	ctx context.Context, table sink.Table, target *resolve.Target, staged *stage.Result,
) (*plan.Plan, error) {
	intent, err := plan.Intend(target, staged)
	if err != nil {
		return nil, err
	}
	r.report.Mode = string(intent.Mode)
	r.report.Key = intent.Key
	r.report.KeyFrom = intent.KeyFrom
	r.note(intent.Notes...)

	// The columns of a file that could hardly be read are not worth a message.
	if !intent.SkipsAll() {
		if err := r.guardRejects(guard.NewRejectLimit(target, staged)); err != nil {
			return nil, err
		}
	}
	hasValues := func(column int) (bool, error) { return stored.HasValues(ctx, table, target.Stored, column) }
	planned, err := plan.Make(plan.Job{
		Target:        target,
		Staged:        staged,
		Intent:        intent,
		AlwaysPatches: r.job.test.alwaysPatches,
		HasValues:     hasValues,
	})
	if err != nil {
		return nil, err
	}
	r.report.Created = planned.Strategy.Creates
	r.report.Undo = planned.Undo
	r.note(planned.Notes...)

	if r.job.DryRun {
		return planned, nil
	}
	return planned, r.report.TakeNumber(ctx, table)
}

func (r *run) skip(ctx context.Context, d decisions) (*catalog.TableMetadata, error) {
	r.report.Skip()
	result, err := apply.KeepViews(ctx, r.applyJob(d))
	return result.Metadata, err
}

func (r *run) diffJob(d decisions) diff.Job {
	return diff.Job{
		Graph:    r.graph,
		Target:   d.target,
		Staged:   d.staged,
		Plan:     d.plan,
		Table:    d.locked.Table,
		Run:      r.report.Number,
		Checks:   r.job.Checks,
		Parts:    r.scanParts(),
		Compared: r.job.Progress.Add,
	}
}

func (r *run) diff(ctx context.Context, d decisions) (*diff.Diff, error) {
	step := "comparing"
	if d.plan.Strategy.InBulk { // New rows are written as they are made.
		step = "writing"
	}
	r.job.Progress.Begin(step, d.staged.ByKey.Len())
	return diff.Compare(ctx, r.diffJob(d))
}

func (r *run) note(notes ...string) { r.report.Notes = append(r.report.Notes, notes...) }
