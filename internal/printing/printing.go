// Package printing holds the actions that need no database: print and count.
package printing

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/render"
	"github.com/loader/loader/internal/resources"
)

// Job is some files and their stages.
type Job struct {
	Pool   *engine.Pool
	Shares resources.Shares
	config.Input
	Stdin   io.Reader
	Samples int // of rejects
}

// Report says what became of the rows.
type Report struct {
	Rows     int64            `json:"rows"`
	Read     int64            `json:"read"`
	Filtered int64            `json:"filtered"`
	Rejected int64            `json:"rejected"`
	Notes    []string         `json:"notes,omitempty"`
	Rejects  []history.Reject `json:"sample_rejects,omitempty"`
}

// with builds the job's pipeline, and lends it to use.
func (job Job) with(use func(*pipeline.Pipeline) error) error {
	graph := job.Shares.NewGraph(job.Pool)
	defer graph.Close()
	p, err := pipeline.New(graph, job.Shares, job.Input, job.Stdin, pipeline.Options{})
	if err != nil {
		return err
	}
	if len(job.Drop) > 0 {
		p.Drop(job.Drop)
	}
	return use(p)
}

// Explain lists the job's stages and then the action.
func Explain(job Job, action string) (lines []string, err error) {
	err = job.with(func(p *pipeline.Pipeline) error {
		lines = p.Rows.Explain(action)
		return nil
	})
	return lines, err
}

// Count counts the rows that come out of the stages.
func Count(ctx context.Context, job Job) (report Report, err error) {
	err = job.with(func(p *pipeline.Pipeline) error {
		var rows atomic.Int64
		err := p.Rows.Map("count", func(b *batcher.Batch) (*batcher.Batch, error) {
			rows.Add(int64(len(b.Rows)))
			return b, nil
		}).Run(ctx)
		if report.Rows = rows.Load(); err != nil {
			return err
		}
		return report.finish(ctx, p, job.Samples)
	})
	return report, err
}

// Print writes the rows that come out of the stages. The default format is CSV, or plain lines for plain lines.
func Print(ctx context.Context, job Job, out io.Writer, format render.Format) (report Report, err error) {
	if format == "" {
		if format = render.CSV; job.Format == "lines" {
			format = render.Lines
		}
	}
	w, err := render.New(out, format)
	if err != nil {
		return report, fault.Usage("--to: %w", err)
	}
	err = job.with(func(p *pipeline.Pipeline) error {
		err := p.Tabulate(ctx, "print", format != render.JSON && format != render.JSONL, w.Encode, func(b *batcher.Batch) error {
			report.Rows += int64(len(b.Rows))
			return w.Write(b)
		})
		if err != nil {
			return err
		}
		note, err := w.Close()
		if note != "" {
			report.Notes = append(report.Notes, note)
		}
		if err != nil {
			return err
		}
		return report.finish(ctx, p, job.Samples)
	})
	return report, err
}

func (r *Report) finish(ctx context.Context, p *pipeline.Pipeline, samples int) (err error) {
	if err := p.Check(); err != nil {
		return err
	}
	for i := range p.Tallies {
		r.Read += p.Tallies[i].Read.Load()
		r.Rejected += p.Tallies[i].Rejected.Load()
	}
	r.Filtered, r.Notes = p.Filtered.Load(), append(p.Notes(), r.Notes...)
	r.Rejects, err = p.SampleRejects(ctx, samples)
	return err
}
