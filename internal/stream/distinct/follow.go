package distinct

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/sink"
)

// Follower counts a stream a batch at a time, and emits each window when it closes. When the
// stream goes quiet or ends, it emits those that are still open, so that the last is never lost.
type Follower struct {
	job Job
	rules
	emit   Emit
	clocks clocks
	began  time.Time

	// Unless the job has a table, these stand in for what the database would keep.
	open    map[int64]*openWindow
	offsets map[int32]catalog.Offset
	closed  int64
}

type openWindow struct {
	counter
	emitted bool // as it is now
}

// Follow checks the job. If that has a table, emit may be nil.
func Follow(job Job, emit Emit) (*Follower, error) {
	r, err := job.rules()
	job.Meter = nil // the stream counts its own messages
	return &Follower{
		job: job, rules: r, emit: emit, clocks: clocks{}, began: time.Now(),
		open: map[int64]*openWindow{}, offsets: map[int32]catalog.Offset{}, closed: never,
	}, err
}

// Add counts a batch that has messages.
func (f *Follower) Add(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
	job := f.job
	job.Input, job.Sources = b.Input(job.Input)
	if job.Table == "" {
		return unstored(ctx, job, f.clocks, func(t *tally, r *catalog.Run) error { return f.remember(ctx, t, r) })
	}
	job.Hooks = b.Hooks
	job.After = func(ctx context.Context, tx sink.Tx, _ *catalog.Run) (err error) {
		for partition, at := range f.clocks.fresh {
			err = cmp.Or(err, catalog.AdvanceEventTime(ctx, tx, b.Topic, partition, at))
		}
		return err
	}
	report, err := store(ctx, job, f.clocks)
	if err != nil { // they have seen messages that will come again
		clear(f.clocks)
	}
	return report, err
}

// Advance emits what is due after a batch, which may have been empty.
func (f *Follower) Advance(ctx context.Context, b stream.Batch) error {
	if f.job.Table != "" {
		return f.advanceStored(ctx, b)
	}
	for partition, next := range b.Next {
		o := f.offsets[partition]
		o.Next = next
		f.offsets[partition] = o
	}
	closed, quiet := f.watermark(b, f.offsets, f.began)
	f.closed = max(f.closed, closed)
	var due []Window
	for _, start := range slices.Sorted(maps.Keys(f.open)) {
		if w := f.open[start]; w.end <= f.closed {
			due = append(due, w.window())
			delete(f.open, start)
		} else if (quiet || b.Last) && !w.emitted {
			due = append(due, w.window())
			due[len(due)-1].Open, w.emitted = true, true
		}
	}
	if len(due) == 0 {
		return nil
	}
	return f.emit(due)
}

func (f *Follower) remember(ctx context.Context, t *tally, r *catalog.Run) error {
	for partition, at := range f.clocks.fresh {
		f.offsets[partition] = catalog.Offset{SeenAt: time.Now(), EventTime: at}
	}
	return t.windows(ctx, true, func(windows []Window) (err error) {
		for _, w := range windows {
			if w.end <= f.closed {
				noteLate(r, w, "and were not counted (see --lateness, or keep the sketches with --table)")
				continue
			}
			if f.open[w.start] == nil {
				f.open[w.start] = &openWindow{counter: counter{span: w.span, Sketch: f.kind.New()}}
			}
			if f.open[w.start].emitted = false; err == nil {
				err = f.open[w.start].absorb(w)
			}
		}
		return err
	})
}

// noteLate names the first of a run's windows that had closed, and counts the events of all.
func noteLate(r *catalog.Run, w Window, outcome string) {
	first := spell(w.start)
	if r.Late > 0 {
		r.Notes, first = r.Notes[:len(r.Notes)-1], "several, up to "+first
	}
	r.Late += w.Events
	r.Notes = append(r.Notes, fmt.Sprintf("%s of the events came after their window had closed (%s), %s", humanize.Comma(r.Late), first, outcome))
}

// advanceStored does for every reader of the topic at once what Advance does in memory.
func (f *Follower) advanceStored(ctx context.Context, b stream.Batch) error {
	var due []Window
	err := catalog.Amend(ctx, f.job.DB, f.job.Table, func(tx sink.Tx) error {
		memory, err := catalog.ReadMetadata(ctx, tx)
		if err != nil || memory.Windows == nil {
			return err
		}
		offsets, err := catalog.Offsets(ctx, tx, tx.Name(), b.Topic)
		if err != nil {
			return err
		}
		closed, quiet := f.watermark(b, offsets, f.began)
		if closed > closedIn(memory) {
			memory.Windows.Closed = &closed
			if err := memory.Save(ctx, tx); err != nil {
				return err
			}
		}
		if f.emit != nil {
			due, err = shelf{tx, tx.Name(), f.every, f.kind}.unsent(ctx, closedIn(memory), quiet || b.Last)
		}
		return err
	})
	if err != nil {
		return err
	}
	return send(ctx, f.job, f.rules, due, f.emit)
}

func closedIn(memory *catalog.TableMetadata) int64 {
	if memory.Windows.Closed == nil {
		return never
	}
	return *memory.Windows.Closed
}
