package distinct

import (
	"context"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/stream/distinct/sketch"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sql"
)

// shelf is a table's stored windows of one length.
type shelf struct {
	db    sink.Querier
	table string
	every Period
	kind  sketch.Kind
}

// A window's unsent column says what has to be emitted.
const (
	sent = iota
	sentOpen
	changed
)

// tiers returns the shelf, and those of hours and days that are kept beside it: a year is then 365
// sketches to merge, and not half a million. Exact sets have none, since each batch would rewrite a day's.
func (s shelf) tiers() []shelf {
	tiers := []shelf{s}
	for _, every := range []Period{{seconds: hour}, {seconds: day}} {
		if s.every != every && s.every.divides(every) && s.kind.Algo != sketch.Exact {
			tiers = append(tiers, shelf{s.db, s.table, every, s.kind})
		}
	}
	return tiers
}

func (s shelf) args(more ...int64) []batcher.Value {
	args := []batcher.Value{batcher.TextValue(s.table), batcher.TextValue(s.every.String())}
	for _, n := range more {
		args = append(args, integer(n))
	}
	return args
}

// each runs one of the queries that list windows. A sketch is valid only during the call.
func (s shelf) each(ctx context.Context, query string, args []batcher.Value, emit Emit) error {
	return s.db.Query(ctx, sql.Query(string(s.db.Traits().Dialect), query), args, func(b *batcher.Batch) error {
		windows := make([]Window, len(b.Rows))
		for i, row := range b.Rows {
			n := func(column int) int64 { return row.Value(column).Int() }
			windows[i] = Window{span: span{n(0), n(1)}, Events: n(2), Late: n(3), Distinct: n(4), Saturated: n(5) == 1, shards: [][]byte{row.Value(6).Data()}}
		}
		if len(windows) == 0 {
			return nil
		}
		return emit(windows)
	})
}

// maxStored is well within what either database takes as one value.
const maxStored = 256 << 20

// add merges a counter into the stored window.
func (s shelf) add(ctx context.Context, c *counter, unsent int64) error {
	err := s.each(ctx, "sketches", s.args(c.start, c.start+1), func(stored []Window) error { return c.absorb(stored[0]) })
	if err != nil {
		return fmt.Errorf("table %s, window %s: %w", s.table, spell(c.start), err)
	}
	w, encoded := c.window(), c.Append(nil)
	if len(encoded) > maxStored {
		return fmt.Errorf("the values of window %s take over 256 MB, which is too much to store (use --algo hll, or shorter windows)", spell(c.start))
	}
	args := s.args(w.start, w.end, w.Events, w.Late, w.Distinct, batcher.BooleanValue(w.Saturated).Int(), unsent)
	_, err = sink.Named(ctx, s.db, "put window", append(args, batcher.DataValue(batcher.Bytes, encoded))...)
	return err
}
