// Package load applies files to a table as one run.
//
// A load is six phases, each in a package of its own. Each takes the values of those before it and returns its own,
// and none imports a later one. This package calls them in order, in run.load, and keeps the run's report.
package load

import (
	"context"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

// Job is a load to be run.
type Job struct {
	DB      sink.DB
	Runtime pipeline.Runtime
	pipeline.Spec
	config.Target
	// Name is the job's in the config, if it has one.
	Name string
	// Checks judge each line by its typed values, and by the stored row.
	Checks []diff.Check
	Hooks  catalog.Hooks
	// Progress, if set, is kept up to date.
	Progress *Progress
	// Samples is how many rejects, and in a dry run how many changes of each kind, the report shows.
	Samples int

	// isBatch is set by RunBatch, whose hooks store a topic's offsets.
	isBatch bool
	test    testSettings
}

// testSettings let a test reach, with a few rows, the paths that take millions.
type testSettings struct {
	hash          rowkey.Hash
	digests       digest.TestOptions
	alwaysPatches bool
}

// run is a job on its way: its graph, its files and its report. What the phases decide is not kept here.
type run struct {
	job    Job
	graph  *engine.Graph
	pipe   *pipeline.Pipeline
	report *catalog.Report
	// keepsAll is set once the run has started over.
	keepsAll bool
}

// Run runs the job. There is a report however it ends.
func Run(ctx context.Context, job Job) (*catalog.Report, error) {
	r := newRun(job)
	defer r.close()
	if err := r.check(); err != nil {
		return r.report, r.report.Stop(err)
	}
	attempt := catalog.Attempt{
		DB:       job.DB,
		Run:      r.report.Run,
		DryRun:   job.DryRun,
		KeepRuns: job.KeepRuns,
		Hooks:    job.Hooks,
		Work:     r.loadAndMeasure,
		Refused:  r.saveFirstRejects,
	}
	return r.report, attempt.Do(ctx)
}

// load is the whole load, inside its transaction. It returns the table's new metadata. Every row is seen before the
// first is written, so types come from all the values and the guards judge the whole run.
//
// No phase calls an earlier one, but this package repeats two. It runs all of this again if diff finds that a line was
// dropped too early (loadOrStartOver), and it diffs again the few rows that the database would not take (apply).
func (r *run) load(ctx context.Context, locked catalog.Locked) (*catalog.TableMetadata, error) {
	target, err := r.resolve(ctx, locked)
	if err != nil {
		return nil, err
	}
	staged, err := r.stage(ctx, locked.Table, target)
	if err != nil {
		return nil, err
	}
	planned, err := r.plan(ctx, locked.Table, target, staged)
	if err != nil {
		return nil, err
	}

	decided := decisions{locked: locked, target: target, staged: staged, plan: planned}
	if planned.Intent.SkipsAll() {
		return r.skip(ctx, decided)
	}
	changes, err := r.diff(ctx, decided)
	if err != nil {
		return nil, err
	}
	verdict, err := r.guard(decided, changes)
	if err != nil {
		return nil, err
	}
	done, err := r.apply(ctx, decided, changes, verdict)
	if err != nil {
		return nil, err
	}
	if err := r.guardOutcome(decided, verdict, done); err != nil {
		return nil, err
	}
	return done.written.Metadata, r.record(ctx, decided, done)
}

// decisions are the values of the first three phases, which the last three all work from.
type decisions struct {
	locked catalog.Locked
	target *resolve.Target
	staged *stage.Result
	plan   *plan.Plan
}
