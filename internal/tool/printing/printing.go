// Package printing holds the actions that need no database: print and count.
package printing

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/tool/render"
)

// Job is some files and their stages.
type Job struct {
	Runtime pipeline.Runtime
	pipeline.Spec
	Samples int // of rejects
	// Key names the columns that make the key of a message, when rows are printed to a topic.
	Key []string
}

// Report says what became of the rows.
type Report struct {
	Rows     int64             `json:"rows"`
	Read     int64             `json:"read"`
	Filtered int64             `json:"filtered"`
	Rejected int64             `json:"rejected"`
	Notes    []string          `json:"notes,omitempty"`
	Rejects  []pipeline.Reject `json:"sample_rejects,omitempty"`
	// These are set when a topic is counted: messages a second as they are fetched, and as they are also decoded.
	FetchRate  int64 `json:"messages_per_second,omitempty"`
	DecodeRate int64 `json:"decoded_messages_per_second,omitempty"`
}

// with builds the job's pipeline, and lends it to use.
func (job Job) with(use func(*pipeline.Pipeline) error) error {
	graph := job.Runtime.NewGraph()
	defer graph.Close()
	p, err := pipeline.New(graph, job.Runtime, job.Spec, pipeline.Options{})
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

// Printer writes rows in a format, or to a topic.
type Printer struct {
	writer render.Writer
	// objects is set if rows need not share a header.
	objects bool
}

// NewPrinter returns a printer that lasts until ctx ends. The default format is CSV, but plain lines and messages stay what they are.
func NewPrinter(ctx context.Context, job Job, out io.Writer, to render.Format) (*Printer, error) {
	lines := job.Format == config.Lines
	switch {
	case to != "":
	case lines:
		to = render.Lines
	case len(job.Files) == 1 && config.IsTopic(job.Files[0]):
		to = render.JSONL
	default:
		to = render.CSV
	}
	w, err := resource.NewWriter(ctx, job.Runtime.Remote, out, to, job.Key, lines)
	return &Printer{w, to == render.JSON || to == render.JSONL || config.IsTopic(string(to))}, err
}

// Print writes the rows that come out of the stages. In JSON Lines, plain lines or to a topic, it can be called again.
func (w *Printer) Print(ctx context.Context, job Job) (report Report, err error) {
	err = job.with(func(p *pipeline.Pipeline) error {
		err := p.Tabulate(ctx, "print", !w.objects, w.writer.Encode, func(b *batcher.Batch) error {
			report.Rows += int64(len(b.Rows))
			return w.writer.Write(b)
		})
		if err != nil {
			return err
		}
		note, err := w.writer.Close()
		if note != "" && job.Sources == nil { // a stream's batch is not the end
			report.Notes = append(report.Notes, note)
		}
		if err != nil {
			return err
		}
		return report.finish(ctx, p, job.Samples)
	})
	return report, err
}

// Print is NewPrinter and then Printer.Print.
func Print(ctx context.Context, job Job, out io.Writer, to render.Format) (Report, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	w, err := NewPrinter(ctx, job, out, to)
	if err != nil {
		return Report{}, err
	}
	return w.Print(ctx, job)
}

func (r *Report) finish(ctx context.Context, p *pipeline.Pipeline, samples int) (err error) {
	if err := p.Check(); err != nil {
		return err
	}
	run := p.Summary()
	r.Read, r.Rejected, r.Filtered, r.Notes = run.Read, run.Rejected, run.Filtered, append(run.Notes, r.Notes...)
	r.Rejects, err = p.SampleRejects(ctx, samples)
	return err
}
