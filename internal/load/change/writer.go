package change

import (
	"context"
	"errors"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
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
	// ChecksKey is set if each update and delete has the stored values of Key, and someone else may change those.
	ChecksKey bool
	// Scope, if set, leaves out the rows that someone has moved out of the run's scope since they were read.
	Scope []sink.Match
	// Veto, if set, returns for each change why it cannot be had, or "". That counts as the database's refusal.
	Veto func(ctx context.Context, chunk []Change) ([]string, error)
	// Cascade allows changes that change other tables for good.
	Cascade bool
	// KeepsChildren overrules Cascade, for a table whose children are being loaded too.
	KeepsChildren bool
	// DeletesInherited allows deleting a row that belongs to a table which inherits this one.
	DeletesInherited bool
	Recorder         Recorder

	// Counts has the rows written so far, and the updates that turned out to change nothing.
	Counts catalog.Counts
	// Diverted counts the inserted rows that a trigger stored elsewhere. They are not recorded.
	Diverted int64
	// Patched counts the updated rows that were patches.
	Patched int64
}

// RefusedFunc is told of a change that the database would not take.
type RefusedFunc func(c Change, refusal sink.Outcome) error

// ErrOvertaken fails a run that cannot tell what a change would now mean.
var ErrOvertaken = errors.New("someone else changed or deleted a row while it was being written (run again)")

// pending is a change that is about to be sent.
type pending struct {
	original Change
	// before is the stored row, or nil for an insert.
	before batcher.Row
}

// Apply applies a chunk from a Chunker.
func (w *Writer) Apply(ctx context.Context, chunk []Change, refused RefusedFunc) error {
	var err error
	if chunk[0].Op == sink.Delete {
		chunk, err = w.checkDeletes(ctx, chunk, refused)
	} else if w.Veto != nil {
		chunk, err = w.withoutVetoed(ctx, chunk, refused)
	}
	if err != nil {
		return err
	}
	before, locked, err := w.Lock(ctx, chunk)
	if err != nil {
		return err
	}
	defer locked.Release()

	differences := batcher.New(nil)
	defer differences.Release()
	var sent []sink.Change
	var origins []pending
	for i, c := range chunk {
		needed, isNeeded, err := w.narrow(c, before[i], differences)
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
	if err := w.checkUpdates(ctx, sent); err != nil {
		return err
	}
	return w.send(ctx, sent, origins, refused)
}

func (w *Writer) withoutVetoed(ctx context.Context, chunk []Change, refused RefusedFunc) ([]Change, error) {
	reasons, err := w.Veto(ctx, chunk)
	if err != nil {
		return nil, err
	}
	var allowed []Change
	for i, c := range chunk {
		if reasons[i] == "" {
			allowed = append(allowed, c)
		} else if err := refused(c, sink.Outcome{Refusal: reasons[i]}); err != nil {
			return nil, err
		}
	}
	return allowed, nil
}

func (w *Writer) send(ctx context.Context, sent []sink.Change, origins []pending, refused RefusedFunc) error {
	outcomes, err := w.Table.Write(ctx, w.Definition, sent, sink.WriteOptions{ReadBack: w.Recorder.isOn()})
	if err != nil {
		return err
	}
	for i, outcome := range outcomes {
		if outcome.Refusal != "" {
			if err := refused(origins[i].original, outcome); err != nil {
				return err
			}
			continue
		}
		w.count(origins[i].original)
		if outcome.Diverted {
			w.Diverted++
			continue
		}
		w.Recorder.record(w.Definition, sent[i], origins[i].before, outcome.Stored)
	}
	return w.Recorder.flush(ctx)
}

func (w *Writer) count(c Change) {
	switch {
	case c.Op == sink.Insert:
		w.Counts.Inserted++
	case c.Op == sink.Delete:
		w.Counts.Deleted++
	case c.Tag == RetirementTag:
		w.Counts.Retired++
	default:
		w.Counts.Updated++
	}
}

// Lock locks and returns the stored row for each change, or nil where there is none. The rows belong to the batch.
func (w *Writer) Lock(ctx context.Context, chunk []Change) ([]batcher.Row, *batcher.Batch, error) {
	var locators []batcher.Row
	var origins []int
	for i, c := range chunk {
		if c.Op != sink.Insert {
			locators = append(locators, c.Locator)
			origins = append(origins, i)
		}
	}
	d := w.Definition
	options := sink.FindOptions{By: d.Locator, Columns: d.All(), Lock: true, Where: w.Scope}
	found, err := w.Table.Find(ctx, d, locators, options)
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
func (w *Writer) narrow(whole Change, before batcher.Row, differences *batcher.Batch) (sink.Change, bool, error) {
	c := whole.Change
	if before != nil && w.ChecksKey && !w.hasSameKey(c.Values, before) {
		return c, false, ErrOvertaken
	}
	if c.Op == sink.Insert || c.Op == sink.Delete && before != nil {
		return c, true, nil
	}
	if before == nil {
		// A row that is found by its address may have moved rather than gone.
		byAddress := w.Definition.Columns[w.Definition.Locator[0]].Hidden
		if whole.IsForMissing() && (w.Cascade || !byAddress) {
			return c, false, nil
		}
		return c, false, ErrOvertaken
	}
	if !w.addDifference(differences, c.Values, before) {
		if !whole.IsForMissing() {
			w.Counts.Unchanged++
		}
		return c, false, nil
	}
	c.Values = differences.Rows[len(differences.Rows)-1]
	return c, true, nil
}

// hasSameKey reports whether a locator still leads to the row that was meant. Someone may have given that row another
// key, or its address to another row.
func (w *Writer) hasSameKey(values, before batcher.Row) bool {
	for _, position := range w.Key {
		if !values.Value(position).Same(before.Value(position)) {
			return false
		}
	}
	return true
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
