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

// Each function here calls one phase, and puts what it found into the report.

func (r *run) resolveJob() resolve.Job {
	return resolve.Job{Settings: r.job.Target, Rules: r.pipe.Rules, IsStream: r.pipe.IsTopic()}
}

func (r *run) resolve(ctx context.Context, locked catalog.Locked) (*resolve.Target, error) {
	job := r.resolveJob()
	if job.IsStream && r.job.Hooks.Before == nil {
		return nil, fault.Usage("a topic is loaded by the loader command, which keeps its offsets")
	}
	found, err := resolve.Find(ctx, locked)
	if err != nil {
		return nil, err
	}
	return resolve.New(job, found)
}

func (r *run) stageJob(table sink.Table, target *resolve.Target) stage.Job {
	return stage.Job{Pipeline: r.pipe, Target: target, Table: table, Drop: r.job.Drop, Hash: r.job.hash}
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
		if err := r.guardRejects(target, staged, staged.Rejects()); err != nil {
			return nil, err
		}
	}
	hasValues := func(column int) (bool, error) { return stored.HasValues(ctx, table, target.Stored, column) }
	planned, err := plan.Make(plan.Job{Target: target, Staged: staged, Intent: intent, HasValues: hasValues})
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

func (r *run) skip(ctx context.Context, d decisions) error {
	r.report.Skip()
	result, err := apply.KeepViews(ctx, r.applyJob(d))
	*d.locked.Metadata = *result.Metadata
	return err
}

func (r *run) diffJob(d decisions) diff.Job {
	budget := r.job.Runtime.Budget
	return diff.Job{
		Graph:    r.graph,
		Target:   d.target,
		Staged:   d.staged,
		Plan:     d.plan,
		Table:    d.locked.Table,
		Run:      r.report.Number,
		Parts:    min(budget.Workers, budget.MaxBatches, stored.MaxParts),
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

func (r *run) guard(d decisions, changes *diff.Diff) (guard.Verdict, error) {
	counts := changes.Counts()
	rejects := d.staged.Rejects().Plus(counts.Rejects)
	if err := r.guardRejects(d.target, d.staged, rejects); err != nil {
		return guard.Verdict{}, err
	}
	verdict, err := guard.CheckDeletes(r.deletes(d, counts, changes.Writes()))
	if verdict.Note != "" {
		r.note(verdict.Note)
	}
	return verdict, err
}

// guardRejects is called whenever the number of rejects may have risen, so that a hopeless run ends early.
func (r *run) guardRejects(target *resolve.Target, staged *stage.Result, rejects stage.Rejects) error {
	r.report.Rejected = rejects.Total()
	if !target.Policy.LimitsRejects {
		return nil
	}
	var files []guard.File
	for i, f := range staged.Input.Files {
		files = append(files, guard.File{Name: f.Name, Read: f.Read, Rejected: rejects.Of(i)})
	}
	return guard.CheckRejects(target.Settings.MaxRejects, files)
}

// deletes gathers what the delete guard judges, for a run that writes so many rows.
func (r *run) deletes(d decisions, counts diff.Counts, written int64) guard.Deletes {
	return guard.Deletes{
		Table:     d.target.Name,
		Limit:     d.target.Settings.MaxDeletes,
		Keyed:     d.plan.Strategy.Keyed,
		Stored:    counts.Stored,
		Missing:   counts.Missing,
		Written:   written,
		Unkeyed:   d.staged.Rejects().Unkeyed + counts.Rejects.Unkeyed,
		HasStages: r.job.HasStages(),
		Undecided: d.staged.Input.Undecided,
	}
}

func (r *run) note(notes ...string) { r.report.Notes = append(r.report.Notes, notes...) }
