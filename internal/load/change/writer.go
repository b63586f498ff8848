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

// Writer applies changes. It reads each row again under a lock first, so what it counts and records is what was really
// replaced, even if someone else has written since the changes were found.
type Writer struct {
	Table      sink.Table
	Definition *sink.Definition
	// System are the columns whose new values alone do not make a row changed.
	System []int
	// Key are the columns that an update leaves as they are spelt.
	Key []int
	// Cascade allows deletes that change other tables.
	Cascade  bool
	Recorder Recorder

	// Counts has the rows written so far, and the updates that turned out to change nothing.
	Counts catalog.Counts
}

// RefusedFunc is told of a change that the database would not take.
type RefusedFunc func(c Change, reason string) error

var errOvertaken = errors.New("someone else changed or deleted a row while it was being written (run again)")

// pending is a change that is about to be sent.
type pending struct {
	original Change
	// before is the stored row, or nil for an insert.
	before batcher.Row
}

// Apply applies a chunk from a Chunker.
func (w *Writer) Apply(ctx context.Context, chunk []Change, refused RefusedFunc) error {
	if chunk[0].Op == sink.Delete {
		var err error
		if chunk, err = w.checkCascade(ctx, chunk, refused); err != nil {
			return err
		}
	}
	before, locked, err := w.lock(ctx, chunk)
	if err != nil {
		return err
	}
	defer locked.Release()

	differences := batcher.New(nil)
	defer differences.Release()
	var sent []sink.Change
	var origins []pending
	for i, c := range chunk {
		needed, isNeeded, err := w.narrow(c.Change, before[i], differences)
		if err != nil {
			return err
		}
		if isNeeded {
			sent = append(sent, needed)
			origins = append(origins, pending{original: c, before: before[i]})
		}
	}
	if len(sent) == 0 {
		return nil
	}
	return w.send(ctx, sent, origins, refused)
}

func (w *Writer) send(ctx context.Context, sent []sink.Change, origins []pending, refused RefusedFunc) error {
	outcomes, err := w.Table.Write(ctx, w.Definition, sent, sink.WriteOptions{ReadBack: w.Recorder.isOn()})
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		if outcome.Refusal != "" {
			if err := refused(origins[i].original, outcome.Refusal); err != nil {
				return err
			}
			continue
		}
		w.count(sent[i].Op)
		w.Recorder.record(w.Definition, sent[i], origins[i].before, outcome.Stored)
	}
	return w.Recorder.flush(ctx)
}

func (w *Writer) count(op sink.Op) {
	switch op {
	case sink.Insert:
		w.Counts.Inserted++
	case sink.Update:
		w.Counts.Updated++
	case sink.Delete:
		w.Counts.Deleted++
	}
}

// checkCascade guards a chunk of deletes, and returns those that can go ahead.
// A row waits for its children in the same table, so that none of them goes unrecorded.
func (w *Writer) checkCascade(ctx context.Context, deletes []Change, refused RefusedFunc) ([]Change, error) {
	locators := make([]batcher.Row, len(deletes))
	for i, c := range deletes {
		locators[i] = c.Locator
	}
	effect, err := w.Table.Cascade(ctx, w.Definition, locators)
	if err != nil {
		return nil, err
	}
	if effect.Table != "" && !w.Cascade {
		return nil, fault.Refused("deleting rows of %s would also change rows of %s, "+
			"which undo cannot bring back (use --cascade to allow that)", w.Table.Name(), effect.Table)
	}

	waits := make([]bool, len(deletes))
	for _, i := range effect.Parents {
		if waits[i] {
			continue
		}
		waits[i] = true
		if err := refused(deletes[i], "rows that stay in the table refer to it, and would be deleted with it"); err != nil {
			return nil, err
		}
	}
	var ready []Change
	for i, c := range deletes {
		if !waits[i] {
			ready = append(ready, c)
		}
	}
	return ready, nil
}

// lock returns the stored row for each change, or nil where there is none. The rows belong to the batch.
func (w *Writer) lock(ctx context.Context, chunk []Change) ([]batcher.Row, *batcher.Batch, error) {
	var locators []batcher.Row
	var origins []int
	for i, c := range chunk {
		if c.Op != sink.Insert {
			locators = append(locators, c.Locator)
			origins = append(origins, i)
		}
	}
	d := w.Definition
	found, err := w.Table.Find(ctx, d, locators, sink.FindOptions{By: d.Locator, Columns: d.All(), Lock: true})
	if err != nil {
		return nil, nil, err
	}
	before := make([]batcher.Row, len(chunk))
	for _, row := range found.Rows {
		before[origins[row.Line()]] = row
	}
	return before, found, nil
}

// narrow returns what is left to do of a change, given the row as it is now. New rows are added to differences.
func (w *Writer) narrow(c sink.Change, before batcher.Row, differences *batcher.Batch) (sink.Change, bool, error) {
	if c.Op == sink.Insert || c.Op == sink.Delete && before != nil {
		return c, true, nil
	}
	if before == nil {
		// A row that is found by its address may have moved rather than gone.
		byAddress := w.Definition.Columns[w.Definition.Locator[0]].Hidden
		if c.Op == sink.Delete && (w.Cascade || !byAddress) {
			return c, false, nil
		}
		return c, false, errOvertaken
	}
	if !w.addDifference(differences, c.Values, before) {
		w.Counts.Unchanged++
		return c, false, nil
	}
	c.Values = differences.Rows[len(differences.Rows)-1]
	return c, true, nil
}

// addDifference adds a row of only the values that differ from the stored ones, and reports whether any do.
func (w *Writer) addDifference(out *batcher.Batch, values, before batcher.Row) bool {
	differs := false
	out.Begin(values.Line(), nil, len(w.Definition.Columns))
	for i := range w.Definition.Columns {
		column := &w.Definition.Columns[i]
		v := values.Value(i)
		if v.Kind == batcher.Absent || types.Equal(column.Type, v, before.Value(i)) || slices.Contains(w.Key, i) {
			continue
		}
		out.Set(i, v)
		differs = differs || !column.Generated && !slices.Contains(w.System, i)
	}
	if differs {
		out.End()
	} else {
		out.Abandon()
	}
	return differs
}
