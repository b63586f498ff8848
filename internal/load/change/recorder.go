package change

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Recorder keeps what a Writer did to each row. Its zero value keeps nothing.
type Recorder struct {
	// Codec must be set if Journal is, or if there are patches.
	Codec *catalog.Codec
	// Journal and Preview each take the changes, unless they are nil.
	Journal *catalog.Journal
	Preview *catalog.Preview
	// Overwritten, if set, is told of each column that a trigger changed in an updated or inserted row.
	Overwritten func(column int)

	old, new []batcher.Value
	encoded  catalog.Encoded
	blocks   catalog.Blocks
}

func (r *Recorder) isOn() bool { return r.Journal != nil || r.Preview != nil }

// record takes the row from before the change, or nil for an insert, and from after it, or nil for a delete.
func (r *Recorder) record(d *sink.Definition, sent sink.Change, before, after batcher.Row) {
	if !r.isOn() {
		return
	}
	r.old = appendImage(r.old[:0], d, before)
	r.new = appendImage(r.new[:0], d, after)
	if sent.Op == sink.Delete {
		keepAddress(r.old, d, before)
	}
	if after != nil && r.Overwritten != nil {
		r.findOverwritten(d, sent.Values)
	}
	if sent.Op == sink.Update { // An update keeps only the values that it replaced.
		for i := range r.new {
			if r.old[i].Same(r.new[i]) {
				r.old[i] = batcher.Value{}
			}
		}
	}

	r.add(catalog.Change{Op: sent.Op, Line: max(sent.Values.Line(), 0), Old: r.old, New: r.new})
}

// RecordInserts records stored rows that no Writer has seen, as if one had just inserted them.
func (r *Recorder) RecordInserts(ctx context.Context, d *sink.Definition, rows []batcher.Row) error {
	for _, row := range rows {
		r.new = appendImage(r.new[:0], d, row)
		r.add(catalog.Change{Op: sink.Insert, New: r.new})
	}
	return r.flush(ctx)
}

func (r *Recorder) add(c catalog.Change) {
	if r.Journal != nil {
		r.encoded = r.Codec.Append(r.encoded[:0], &c)
		r.blocks.Add(c.Op, r.encoded)
	}
	if r.Preview != nil {
		r.Preview.Add(c)
	}
}

// appendImage leaves a hidden column Absent, since it is no part of what a row holds.
func appendImage(image []batcher.Value, d *sink.Definition, row batcher.Row) []batcher.Value {
	if row == nil {
		return image
	}
	image = row.AppendValues(image, len(d.Columns))
	for i := range d.Columns {
		if d.Columns[i].Hidden {
			image[i] = batcher.Value{}
		}
	}
	return image
}

// keepAddress lets undo put a deleted row back where it was, since an index elsewhere may know it by its address.
func keepAddress(image []batcher.Value, d *sink.Definition, row batcher.Row) {
	for _, position := range d.Locator {
		if d.Columns[position].Restorable {
			image[position] = row.Value(position)
		}
	}
}

// findOverwritten compares the stored row with what was sent or, in the other columns, with what was there.
func (r *Recorder) findOverwritten(d *sink.Definition, sent batcher.Row) {
	for i, column := range d.Columns {
		expected := sent.Value(i)
		if expected.Kind == batcher.Absent && len(r.old) > 0 {
			expected = r.old[i]
		}
		if expected.Kind == batcher.Absent || column.Hidden || column.Generated {
			continue
		}
		if !types.Equal(column.Type, expected, r.new[i]) {
			r.Overwritten(i)
		}
	}
}

func (r *Recorder) flush(ctx context.Context) error {
	if r.Journal == nil {
		return nil
	}
	return r.Journal.Store(ctx, &r.blocks)
}
