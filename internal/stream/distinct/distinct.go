// Package distinct counts the distinct values of a field in each window of event time.
//
// Every count is one pass over an input. Workers add events to partial sketches, whose shards the engine sorts and
// merges into windows. [Count] emits those windows. [Store] merges them into the ones in a database, where [Open] reads
// them and [Send] emits those that have changed. A [Follower] makes a pass over each batch of a stream, and emits
// windows as they close.
package distinct

import (
	"context"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/sink"
)

// Job is a count to be run.
type Job struct {
	Runtime pipeline.Runtime
	pipeline.Spec
	config.Counting
	// Samples is how many rejects the report shows.
	Samples int
	// Meter, if set, counts the events as they are read.
	Meter *stream.Meter

	// The rest is for sketches that are stored in DB, behind a view named Table.
	DB    sink.DB
	Table string
	// Name is the job's in the config, if it has one.
	Name     string
	Force    bool
	KeepRuns int
	// Retention, if set, is how far behind the latest window the older ones are kept.
	Retention config.Duration
	Hooks     catalog.Hooks
}

// Window is one window's figures.
type Window struct {
	Events, Distinct int64
	// Late counts those of the events that came after the window had closed.
	Late int64
	// Saturated is set if the sketch is full, so that Distinct may be far too low.
	Saturated bool
	// Open is set if a stream may still add events that are not late.
	Open bool

	span span
	// shards are the encoded parts of its sketch, if that was asked for.
	shards [][]byte
}

// Bounds returns its first moment and the one after its last, in RFC 3339. Both are nil for the whole of an input.
func (w Window) Bounds() (start, end *string) {
	if w.span == allTime {
		return nil, nil
	}
	return new(formatTime(w.span.start)), new(formatTime(w.span.end))
}

func formatTime(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

// Emit takes some windows, in order.
type Emit func([]Window) error

// Count counts the whole of an input. The order of its events makes no difference.
func Count(ctx context.Context, job Job, emit Emit) (*catalog.Report, error) {
	return runUnstored(ctx, job, nil, func(p *pass, r *catalog.Run) error {
		if p.settings.every.isAll() && r.Inserted == 0 {
			return emit([]Window{{span: allTime}})
		}
		return p.emitWindows(ctx, figuresOnly, emit)
	})
}

// runUnstored makes a pass for a job that stores nothing. It calls use once the events have been read.
func runUnstored(
	ctx context.Context, job Job, clocks clocks, use func(*pass, *catalog.Run) error,
) (*catalog.Report, error) {
	report := catalog.NewReport(catalog.ModeDistinct)
	p, err := newPass(job, clocks)
	if err != nil {
		return report, err
	}
	defer p.close()

	if err := p.read(ctx); err != nil {
		return report, err
	}
	p.describe(report.Run)
	if err := use(p, report.Run); err != nil {
		return report, err
	}
	report.Rejects, err = p.pipe.SampleRejects(ctx, job.Samples)
	return report, err
}

// Check finds what is wrong with a job, without reading anything.
func Check(job Job) error {
	p, err := newPass(job, nil)
	if err != nil {
		return err
	}
	p.close()
	return nil
}

// Explain checks a job, and lists the stages that Count or Store would run.
func Explain(job Job) ([]string, error) { return explain(job, nil) }

// ExplainFollow checks a job, and lists the stages that a Follower would run on each batch.
func ExplainFollow(job Job) ([]string, error) { return explain(job, clocks{}) }

func explain(job Job, clocks clocks) ([]string, error) {
	p, err := newPass(job, clocks)
	if err != nil {
		return nil, err
	}
	defer p.close()
	return engine.Explain(p.sketchEvents, p.flushPartials, p.mergeShards(new(windowBuilder))), nil
}
