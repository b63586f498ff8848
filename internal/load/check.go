package load

import (
	"cmp"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/pipeline"
)

// Check finds what is wrong with a job, without reading its files or opening its database.
func Check(job Job) error {
	r := newRun(job)
	defer r.close()
	return r.check()
}

// newRun fills in the job's defaults. The run must be checked before it is used, and closed afterwards.
func newRun(job Job) *run {
	job.Progress = cmp.Or(job.Progress, new(Progress))
	if job.test.hash == nil {
		job.test.hash = rowkey.DefaultHash
	}
	report := catalog.NewReport(string(cmp.Or(job.Mode, config.Merge)))
	report.Job = job.Name
	return &run{job: job, graph: job.Runtime.NewGraph(), report: report}
}

func (r *run) close() { r.graph.Close() }

// check builds the pipeline and names the table. It comes before the run waits for a database, or creates one.
func (r *run) check() error {
	err := r.buildPipeline()
	if err != nil {
		return err
	}
	if r.report.Table, err = catalog.TableName(r.job.Table, r.job.Files[0]); err != nil {
		return err
	}
	return resolve.Check(r.resolveJob())
}

func (r *run) buildPipeline() error {
	pipe, err := pipeline.New(r.graph, r.job.Runtime, r.job.Spec, pipeline.Options{Typed: true})
	if err == nil {
		r.pipe = pipe
	}
	return err
}
