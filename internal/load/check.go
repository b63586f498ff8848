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
	r, err := newRun(job)
	r.graph.Close()
	return err
}

// newRun checks a job before it waits for the database, or creates one. Even with an error, the run has a report, and
// a graph that must be closed.
func newRun(job Job) (*run, error) {
	job.Progress = cmp.Or(job.Progress, new(Progress))
	if job.hash == nil {
		job.hash = rowkey.DefaultHash
	}
	r := &run{job: job, graph: job.Runtime.NewGraph(), report: catalog.NewReport(string(cmp.Or(job.Mode, config.Merge)))}
	r.report.Job = job.Name

	var err error
	if r.pipe, err = pipeline.New(r.graph, job.Runtime, job.Spec, pipeline.Options{Typed: true}); err != nil {
		return r, err
	}
	if r.report.Table, err = catalog.TableName(job.Table, job.Files[0]); err != nil {
		return r, err
	}
	return r, resolve.Check(r.resolveJob())
}
