package distinct

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream/distinct/sketch"
	"github.com/loader/loader/sink"
)

// Stored is a table's stored windows, rolled up to some length.
type Stored struct {
	catalog.Windows
	// Length is that of the windows that are read.
	Length Period
	from   shelf
	closed int64
}

// Open lends use the windows of a table. With no length, they have the one that they were counted with.
func Open(ctx context.Context, db sink.DB, table, length string, use func(*Stored) error) error {
	return db.Read(ctx, table, func(snapshot sink.Snapshot) error {
		memories, err := catalog.AllMetadata(ctx, snapshot)
		if err != nil {
			return err
		}
		memory := memories[table]
		if memory == nil || memory.Windows == nil {
			return fault.Usage("%s holds no distinct counts", table)
		}
		s := &Stored{Windows: *memory.Windows, closed: math.MaxInt64}
		if s.Closed != nil {
			s.closed = *s.Closed
		}
		base, err := parsePeriod(s.Every)
		if err != nil {
			return err
		}
		if s.Length, err = parsePeriod(cmp.Or(length, s.Every)); err != nil {
			return fault.Usage("--every: %w", err)
		}
		if !base.divides(s.Length) {
			return fault.Usage("windows of %s cannot be made from the stored ones of %s", s.Length, base)
		}
		for _, tier := range (shelf{snapshot, table, base, sketch.Kind{Algo: sketch.Algo(s.Algo), Precision: s.Precision}}).tiers() {
			if tier.every.divides(s.Length) {
				s.from = tier
			}
		}
		return use(s)
	})
}

// Lengths lists the usual ones that the windows can be rolled up to.
func (s *Stored) Lengths() []string {
	base, _ := parsePeriod(s.Every)
	return append([]string{s.Every}, slices.DeleteFunc([]string{"1m", "5m", "1h", "1d", "1w", "1mo", "1y"}, func(text string) bool {
		length, _ := parsePeriod(text)
		return length == base || !base.divides(length)
	})...)
}

// All emits every window.
func (s *Stored) All(ctx context.Context, emit Emit) error { return s.within(ctx, allTime, emit) }

// Latest returns the last window that starts before a time, and those within count lengths of it. More says that there are older ones.
func (s *Stored) Latest(ctx context.Context, before int64, count int) (windows []Window, more bool, err error) {
	last, err := sink.Named(ctx, s.from.db, "last window", s.from.args(before)...)
	if len(last) == 0 {
		return nil, false, err
	}
	times := s.Length.around(last[0].Value(0).Int())
	for i := 1; i < count && times != allTime; i++ {
		times.start = s.Length.around(times.start - 1).start
	}
	err = s.within(ctx, times, func(some []Window) error {
		windows = append(windows, some...)
		return nil
	})
	if err == nil {
		last, err = sink.Named(ctx, s.from.db, "last window", s.from.args(times.start)...)
	}
	return windows, len(last) > 0, err
}

func (s *Stored) within(ctx context.Context, times span, emit Emit) error {
	marked := func(windows []Window) error {
		for i := range windows {
			windows[i].Open = windows[i].end > s.closed
		}
		return emit(windows)
	}
	args := s.from.args(times.start, times.end)
	if s.from.every == s.Length {
		return s.from.each(ctx, "windows", args, marked)
	}
	r := roller{every: s.Length, kind: s.from.kind, done: func(c *counter) error { return marked([]Window{c.window()}) }}
	err := s.from.each(ctx, "sketches", args, func(windows []Window) (err error) {
		for i := 0; i < len(windows) && err == nil; i++ {
			err = r.add(windows[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.flush()
}
