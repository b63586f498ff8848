// Package distinct counts the distinct values of a field in each window of event time.
package distinct

import (
	"cmp"
	"context"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/internal/stream/distinct/sketch"
	"github.com/loader/loader/sink"
)

// Job is a count to be run.
type Job struct {
	Runtime pipeline.Runtime
	pipeline.Spec
	config.Counting
	Samples int // of rejects
	Meter   *stream.Meter

	// These are for sketches that are stored, under the name Table.
	DB       sink.DB
	Table    string
	Name     string // the job's in the config, if it has one
	Force    bool
	KeepRuns int
	catalog.Hooks
}

// Window is one window's figures.
type Window struct {
	span
	Events, Distinct int64
	// Late counts those of the events that came after it had closed.
	Late      int64
	Saturated bool
	// Open is set if a stream may still add to it in good time.
	Open bool

	// shards are its sketch's, where that is wanted.
	shards [][]byte
}

// Bounds returns its first moment and the one after its last, in RFC 3339. Both are nil for the whole of an input.
func (w Window) Bounds() (start, end *string) {
	if w.span == allTime {
		return nil, nil
	}
	return new(spell(w.start)), new(spell(w.end))
}

func spell(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.RFC3339) }

// Emit takes some windows, in order.
type Emit func([]Window) error

// rules are a job's settings, checked and with their defaults.
type rules struct {
	every    Period
	kind     sketch.Kind
	lateness int64 // seconds
	idle     time.Duration
}

func (job Job) rules() (r rules, err error) {
	switch {
	case job.Field == "":
		return r, fault.Usage("name the field whose distinct values count, with --field")
	case job.Time == "" && (job.Every != "" && job.Every != "all" || job.Table != ""):
		return r, fault.Usage("windows need --time, which names the field that has each event's time")
	case job.Time != "":
		if r.every, err = parsePeriod(cmp.Or(job.Every, "1m")); err != nil {
			return r, fault.Usage("--every: %w", err)
		}
	}
	if job.Table != "" {
		if _, err := catalog.TableName(job.Table, ""); err != nil || r.every.isAll() {
			return r, cmp.Or(err, fault.Usage("--every all cannot be stored (store shorter windows, and read them with --stored --every all)"))
		}
	}
	lateness, err := time.ParseDuration(cmp.Or(job.Lateness, "30s"))
	if err != nil || lateness < 0 {
		return r, fault.Usage("--lateness: %q is not a length of time (try 0s, 30s or 5m)", job.Lateness)
	}
	r.lateness, r.idle = int64((lateness+time.Second-1)/time.Second), job.Idle.Or(30*time.Second)
	if r.kind, err = sketch.NewKind(sketch.Algo(job.Algo), job.Precision); err != nil {
		return r, fault.Usage("%w", err)
	}
	return r, nil
}

// Explain checks a job and lists its stages, without reading anything.
func Explain(job Job) ([]string, error) {
	t, err := newTally(job, nil)
	if err != nil {
		return nil, err
	}
	defer t.close()
	return t.events.Explain("partition sketches by window", "merge sketches", "sort by window", "total"), nil
}

// Count counts the whole of an input. The order of its events makes no difference.
func Count(ctx context.Context, job Job, emit Emit) (*catalog.Report, error) {
	return unstored(ctx, job, nil, func(t *tally, r *catalog.Run) error {
		if t.every.isAll() && r.Inserted == 0 {
			return emit([]Window{{span: allTime}})
		}
		return t.windows(ctx, false, emit)
	})
}
