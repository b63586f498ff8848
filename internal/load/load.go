// Package load applies files to a table as one run.
package load

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/views"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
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
	catalog.Hooks
	// Progress, if set, is kept up to date.
	Progress *Progress
	// Samples is how many rejects, and in a dry run changes of each kind, the result shows.
	Samples int

	hash func([]byte) uint64 // of a key; tests use a weak one
}

// run is the state of one load.
type run struct {
	*Job
	result *catalog.Report
	graph  *engine.Graph
	tx     sink.Tx
	memory *catalog.Memory
	views  views.Keeper
	stored *sink.Table // as it was found, or nil
	empty  bool        // it has no rows

	pipe     *pipeline.Pipeline
	binder   *columns.Binder
	profiler *columns.Profiler
	layout   atomic.Pointer[layout]
	tallies  []tally // by file
	// mustScan is set by a key that a lookup might miss, such as one with an empty part.
	mustScan atomic.Bool
}

// Run runs the job. There is a report however it ends.
func Run(ctx context.Context, job Job) (*catalog.Report, error) {
	r := &run{Job: &job, result: catalog.NewReport(string(cmp.Or(job.Mode, config.Merge)))}
	if r.result.Job = job.Name; job.hash == nil {
		job.hash = xxh3.Hash
	}
	job.Progress = cmp.Or(job.Progress, new(Progress))
	r.graph = job.Runtime.NewGraph()
	defer r.graph.Close()
	if err := r.checkJob(); err != nil {
		return r.result, r.result.Stop(err)
	}
	attempt := catalog.Attempt{
		DB: job.DB, Run: r.result.Run, DryRun: job.DryRun, KeepRuns: job.KeepRuns,
		Hooks: job.Hooks, Work: r.work, Refused: r.saveFirstRejects,
	}
	return r.result, attempt.Do(ctx)
}

// work is the whole load. Every row is seen before the first is written, so
// types come from all the values and the guards judge the whole run.
func (r *run) work(ctx context.Context, tx sink.Tx, memory *catalog.Memory) error {
	if err := r.prepare(ctx, tx, memory); err != nil {
		return err
	}
	defer func() { r.result.Stages, r.result.SpilledBytes = catalog.StagesOf(r.graph.Totals()), r.graph.Spilled() }()
	byKey := r.partition(ctx)
	err := byKey.Wait(ctx)
	if r.describeFiles(); err != nil {
		return err
	}

	p, err := r.settle(ctx)
	if err == nil && !r.DryRun {
		err = r.result.TakeNumber(ctx, tx)
	}
	switch {
	case err != nil:
		return err
	case r.result.Status == catalog.Skipped:
		return r.views.Apply(ctx, p.table, r.Views)
	case r.stored == nil && r.pipe.IsTopic():
		err = p.createThenUpdate(ctx, byKey)
	case r.stored == nil:
		err = p.create(ctx, byKey)
	default:
		err = p.update(ctx, byKey)
	}
	if err != nil {
		return r.withSampleRejects(ctx, err)
	}
	if err := r.views.Apply(ctx, p.table, r.Views); err != nil {
		return err
	}
	return p.finish(ctx)
}

// partition returns the files' rows by key, with their columns named and their values profiled.
func (r *run) partition(ctx context.Context) *engine.Sorted {
	rows := r.pipe.Rows.
		InOrder("name columns", r.binder.Bind).
		Map("arrange", r.pipe.Arranger(r.binder))
	if r.hasNativeTypes() {
		rows = rows.InOrder("respell", r.newRespeller(ctx))
	}
	return rows.
		Map("profile", r.profile).
		PartitionBy("partition by key", r.fileHasher)
}

// Explain lists the stages of a load, without reading or opening anything.
func Explain(job Job) ([]string, error) {
	r := &run{Job: &job, result: catalog.NewReport(""), graph: job.Runtime.NewGraph()}
	defer r.graph.Close()
	if err := r.checkJob(); err != nil {
		return nil, err
	}
	return r.partition(context.Background()).Explain("last line wins, and compare with table "+r.result.Table+" if it has rows", "write"), nil
}
