package distinct

import (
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
	job      Job
	settings settings
	emit     Emit
	clocks   clocks
	began    time.Time

	// Unless the job has a table, these stand in for what the database would keep.
	open    map[int64]*openWindow // The keys are their starts.
	offsets map[int32]catalog.Offset
	closed  int64
}

// openWindow is a window that is kept in memory until it closes.
type openWindow struct {
	counts *accumulator
	// emitted is set if it has been emitted, and has not changed since.
	emitted bool
}

// Follow checks the job's settings. If the job has a table, emit may be nil.
func Follow(job Job, emit Emit) (*Follower, error) {
	settings, err := parseSettings(job)
	if err != nil {
		return nil, err
	}
	job.Meter = nil // The stream counts its own messages.
	return &Follower{
		job:      job,
		settings: settings,
		emit:     emit,
		clocks:   clocks{},
		began:    time.Now(),
		open:     map[int64]*openWindow{},
		offsets:  map[int32]catalog.Offset{},
		closed:   never,
	}, nil
}

// Add counts a batch that has messages.
func (f *Follower) Add(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
	job := f.job
	job.Input, job.Sources = b.Input(job.Input)
	if job.Table != "" {
		return f.addStored(ctx, job, b)
	}
	return runUnstored(ctx, job, f.clocks, func(p *pass, r *catalog.Run) error { return f.addInMemory(ctx, p, r) })
}

// Advance emits what is due after a batch, which may have been empty.
func (f *Follower) Advance(ctx context.Context, b stream.Batch) error {
	if f.job.Table != "" {
		return f.advanceStored(ctx, b)
	}
	return f.advanceInMemory(b)
}

func (f *Follower) addInMemory(ctx context.Context, p *pass, r *catalog.Run) error {
	for partition, at := range f.clocks.takeUpdates {
		f.offsets[partition] = catalog.Offset{SeenAt: time.Now(), EventTime: at}
	}
	return p.emitWindows(ctx, withSketch, func(windows []Window) error {
		for _, w := range windows {
			if w.span.end <= f.closed {
				noteLate(r, w, "and were not counted (see --lateness, or keep the sketches with --table)")
				continue
			}
			if err := f.mergeOpen(w); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *Follower) mergeOpen(w Window) error {
	open := f.open[w.span.start]
	if open == nil {
		open = &openWindow{counts: newAccumulator(w.span, f.settings.kind)}
		f.open[w.span.start] = open
	}
	open.emitted = false
	return open.counts.merge(w)
}

func (f *Follower) advanceInMemory(b stream.Batch) error {
	for partition, next := range b.Next {
		offset := f.offsets[partition]
		offset.Next = next
		f.offsets[partition] = offset
	}
	closed, quiet := f.watermark(b, f.offsets)
	f.closed = max(f.closed, closed)

	var due []Window
	for _, start := range slices.Sorted(maps.Keys(f.open)) {
		open := f.open[start]
		switch {
		case open.counts.span.end <= f.closed:
			due = append(due, open.counts.window())
			delete(f.open, start)
		case (quiet || b.Last) && !open.emitted:
			w := open.counts.window()
			w.Open = true
			due = append(due, w)
			open.emitted = true
		}
	}
	if len(due) == 0 {
		return nil
	}
	return f.emit(due)
}

// addStored stores the batch's windows, its offsets and its partitions' clocks in one run.
func (f *Follower) addStored(ctx context.Context, job Job, b stream.Batch) (*catalog.Report, error) {
	job.Hooks = b.Hooks
	job.Hooks.After = func(ctx context.Context, table sink.Table, _ *catalog.Run) error {
		for partition, at := range f.clocks.takeUpdates {
			if err := catalog.AdvanceEventTime(ctx, table, b.Topic, partition, at); err != nil {
				return err
			}
		}
		return nil
	}

	return storeBatch(ctx, job, f.clocks)
}

// advanceStored does for every reader of the topic at once what advanceInMemory does for one.
func (f *Follower) advanceStored(ctx context.Context, b stream.Batch) error {
	var due []Window
	err := catalog.AmendTable(ctx, f.job.DB, f.job.Table, func(table sink.Table) error {
		var err error
		due, err = f.closeStored(ctx, table, b)
		return err
	})
	if err != nil {
		return err
	}
	return send(ctx, f.job, f.settings, due, f.emit)
}

// closeStored moves the table's watermark on, prunes its old windows, and returns those that are due to be emitted.
func (f *Follower) closeStored(ctx context.Context, table sink.Table, b stream.Batch) ([]Window, error) {
	metadata, err := catalog.ReadMetadata(ctx, table)
	if err != nil {
		return nil, err
	}
	if metadata.Windows == nil {
		return nil, nil // No batch has been stored yet.
	}
	offsets, err := catalog.Offsets(ctx, table, table.Name(), b.Topic)
	if err != nil {
		return nil, err
	}

	closed, quiet := f.watermark(b, offsets)
	before := metadata.Windows.WindowsProgress
	if closed > closedIn(metadata) {
		metadata.Windows.Closed = &closed
	}
	store := newWindowStore(table, f.settings)
	if err := store.prune(ctx, f.job, metadata.Windows); err != nil {
		return nil, err
	}
	if metadata.Windows.WindowsProgress != before {
		if err := metadata.Save(ctx, table); err != nil {
			return nil, err
		}
	}
	if f.emit == nil {
		return nil, nil
	}
	return store.unsent(ctx, closedIn(metadata), quiet || b.Last)
}

// noteLate counts a window's events as late. A run has one note for all such windows, which must be its last.
func noteLate(r *catalog.Run, w Window, outcome string) {
	which := formatTime(w.span.start)
	if r.Late > 0 {
		r.Notes = r.Notes[:len(r.Notes)-1]
		which = "several, up to " + which
	}
	r.Late += w.Events

	const format = "%s of the events came after their window had closed (%s), %s"
	r.Notes = append(r.Notes, fmt.Sprintf(format, humanize.Comma(r.Late), which, outcome))
}
