// Package change writes changes to a table that exists, for a load or an undo,
// and keeps the undo data. Old values come from the rows as they are once
// locked, and new ones from the rows as the database stored them.
package change

import (
	"context"
	"errors"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Writer applies changes in the layout of sink.Table.OpOf, and counts them in Run.
type Writer struct {
	Tx    sink.Tx
	Table *sink.Table
	Run   *catalog.Run
	// Journal and Preview each take the changes, unless they are nil.
	Journal *catalog.Journal
	Preview *catalog.Preview
	// Stamps are columns whose new values alone do not make a row changed.
	Stamps []int
	// Key are columns that an update leaves as they are spelt.
	Key []int
	// Cascade allows deletes that reach other rows.
	Cascade bool
	// Overwritten, if set, is told of each column that a trigger changed in an updated or inserted row.
	Overwritten func(column int)

	written  int64
	old, new []batcher.Value
}

var errOvertaken = errors.New("someone else changed or deleted a row while it was being written (run again)")

// Apply applies a chunk from EachChunk, and calls refused with those that the database would not take.
func (w *Writer) Apply(ctx context.Context, changes []batcher.Row, refused func(change batcher.Row, reason string) error) (err error) {
	if w.Table.OpOf(changes[0]) == sink.Delete {
		if changes, err = w.checkReach(ctx, changes, refused); err != nil {
			return err
		}
	}
	before, release, err := w.lock(ctx, changes)
	if err != nil {
		return err
	}
	defer release()

	sent := batcher.New(nil)
	defer sent.Release()
	var origins []int
	for i, change := range changes {
		switch op := w.Table.OpOf(change); {
		case op == sink.Insert, op == sink.Delete && before[i] != nil:
			sent.Rows = append(sent.Rows, change)
		case before[i] == nil && op == sink.Delete && (w.Cascade || !w.Table.Columns[w.Table.Locator[0]].Hidden):
			continue // it has gone already
		case before[i] == nil:
			return errOvertaken
		case !w.addDifference(sent, change, before[i]):
			w.Run.Unchanged++
			continue
		}
		origins = append(origins, i)
	}
	if len(sent.Rows) == 0 {
		return nil
	}

	outcomes, err := w.Tx.Write(ctx, w.Table, sent.Rows, sink.WriteOptions{ReadBack: w.recording()})
	for n, outcome := range outcomes {
		switch i := origins[n]; {
		case err != nil:
			return err
		case outcome.Refusal != "":
			err = refused(changes[i], outcome.Refusal)
		default:
			w.record(sent.Rows[n], before[i], outcome.Stored)
		}
	}
	if err != nil || w.Journal == nil {
		return err
	}
	return w.Journal.Flush(ctx, w.Tx)
}

func (w *Writer) recording() bool { return w.Journal != nil || w.Preview != nil }

// locators returns the locator of each update and delete, with the change's position as its line.
func (w *Writer) locators(changes []batcher.Row) *batcher.Batch {
	t, locators := w.Table, batcher.New(nil)
	positions := make([]int, len(t.Locator))
	for part := range positions {
		positions[part] = t.LocatorAt(part)
	}
	for i, change := range changes {
		if t.OpOf(change) != sink.Insert {
			locators.AddSome(int64(i), change, positions)
		}
	}
	return locators
}

// checkReach guards a chunk of deletes, and returns those that can go ahead. A
// row waits for its children in the same table, so that none goes unrecorded.
func (w *Writer) checkReach(ctx context.Context, deletes []batcher.Row, refused func(batcher.Row, string) error) ([]batcher.Row, error) {
	locators := w.locators(deletes)
	defer locators.Release()
	reach, err := w.Tx.Cascade(ctx, w.Table, locators.Rows)
	if reach.Table != "" && !w.Cascade {
		err = fault.Refused("deleting rows of %s would also change rows of %s, which undo cannot bring back (use --cascade to allow that)", w.Run.Table, reach.Table)
	}
	ready := slices.Clone(deletes)
	for _, i := range reach.Parents {
		if err == nil && ready[i] != nil {
			ready[i], err = nil, refused(deletes[i], "rows that stay in the table refer to it, and would be deleted with it")
		}
	}
	return slices.DeleteFunc(ready, func(row batcher.Row) bool { return row == nil }), err
}

// lock returns the present row for each update and delete, or nil where there is none.
func (w *Writer) lock(ctx context.Context, changes []batcher.Row) (before []batcher.Row, release func(), err error) {
	t, locators := w.Table, w.locators(changes)
	defer locators.Release()
	found, err := w.Tx.Find(ctx, t, t.Locator, t.All(), locators.Rows, true)
	if err != nil {
		return nil, nil, err
	}
	before = make([]batcher.Row, len(changes))
	for _, row := range found.Rows {
		before[locators.Rows[row.Line()].Line()] = row
	}
	return before, found.Release, nil
}

// addDifference adds an update of only the values that differ, if any do.
func (w *Writer) addDifference(out *batcher.Batch, change, before batcher.Row) (differs bool) {
	t := w.Table
	out.Begin(change.Line(), nil, t.LocatorAt(len(t.Locator)))
	for i := range t.LocatorAt(len(t.Locator)) {
		v := change.Value(i)
		if i >= len(t.Columns) {
			out.Set(i, v)
		} else if v.Kind != batcher.Absent && !types.Equal(t.Columns[i].Type, v, before.Value(i)) && !slices.Contains(w.Key, i) {
			out.Set(i, v)
			differs = differs || !slices.Contains(w.Stamps, i) && !t.Columns[i].Generated
		}
	}
	if differs {
		out.End()
	} else {
		out.Abandon()
	}
	return differs
}

func (w *Writer) record(change, before, after batcher.Row) {
	op := w.Table.OpOf(change)
	switch op {
	case sink.Insert:
		w.Run.Inserted++
	case sink.Update:
		w.Run.Updated++
	case sink.Delete:
		w.Run.Deleted++
	}
	if !w.recording() {
		return
	}
	w.old, w.new = w.old[:0], w.new[:0]
	for i := range w.Table.Columns {
		column := &w.Table.Columns[i]
		var was, is batcher.Value
		if before != nil && !column.Hidden {
			was = before.Value(i)
		}
		if after != nil && !column.Hidden {
			is = after.Value(i)
			w.checkOverwritten(i, change.Value(i), was, is)
		}
		if after != nil {
			w.new = append(w.new, is)
		}
		if op == sink.Update && was.Same(is) {
			was = batcher.Value{}
		}
		if before != nil {
			w.old = append(w.old, was)
		}
	}
	w.written++
	c := catalog.Change{Position: w.written, Op: op, Line: max(change.Line(), 0), Old: w.old, New: w.new}
	if w.Journal != nil {
		w.Journal.Add(c)
	}
	if w.Preview != nil {
		w.Preview.Add(c)
	}
}

func (w *Writer) checkOverwritten(i int, sent, was, is batcher.Value) {
	if sent.Kind == batcher.Absent {
		sent = was
	}
	if column := &w.Table.Columns[i]; w.Overwritten != nil && sent.Kind != batcher.Absent && !column.Generated && !types.Equal(column.Type, sent, is) {
		w.Overwritten(i)
	}
}

// Add adds a change to out. Locate gives part i of the row's locator, and is nil for an insert.
func Add(out *batcher.Batch, t *sink.Table, op sink.Op, line int64, raw []byte, values []batcher.Value, locate func(i int) batcher.Value, extra ...batcher.Value) {
	end := t.LocatorAt(len(t.Locator))
	out.Begin(line, raw, end+len(extra))
	for i, v := range values {
		out.Set(i, v)
	}
	out.Set(len(t.Columns), batcher.IntegerValue(int64(op)))
	for i := 0; i < len(t.Locator) && locate != nil; i++ {
		out.Set(t.LocatorAt(i), locate(i))
	}
	for i, v := range extra {
		out.Set(end+i, v)
	}
	out.End()
}
