// Package change writes changes to a table that exists, for a load or an undo, and keeps the undo data.
//
// A [Draft] is packed into one row, so that the engine can sort and spill it. A [Chunker] unpacks such rows into
// [Change] values, and a [Writer] applies those. An update whose outcome is sure takes a shorter way, in [Patches].
package change

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Change is what is to happen to one row. Its Values also have the line and the source text that it came from.
type Change struct {
	sink.Change
	// Tag travels with the change. A load keeps the number of its lines there, and an undo its position in the run.
	Tag int64
	// Reason is why the database last refused it, if it comes from a Backlog.
	Reason string
}

// RetirementTag marks an update that stands in for the delete of a row which the files lack.
const RetirementTag = -1

// IsForMissing reports whether the change is a delete or a retirement.
func (c Change) IsForMissing() bool { return c.Op == sink.Delete || c.Tag == RetirementTag }

// Draft is a change that has yet to be packed. Its slices are copied, and can be used again.
type Draft struct {
	Op sink.Op
	// Values are at their columns' positions, and Locator is that of the stored row.
	Values, Locator []batcher.Value
	Tag             int64
	Reason          string
	// Line, Order and Raw are those of the packed row.
	Line, Order int64
	Raw         []byte
}

// Packed is a change as one row: the four values below, then the locator, and then the values.
type Packed batcher.Row

const (
	opSlot = iota
	tagSlot
	reasonSlot
	locatorWidthSlot
	locatorSlot
)

// Pack adds the change to a batch, as a Packed row.
func (d *Draft) Pack(out *batcher.Batch) {
	valuesSlot := locatorSlot + len(d.Locator)
	out.Begin(d.Line, d.Raw, valuesSlot+len(d.Values))
	out.Set(opSlot, batcher.IntegerValue(int64(d.Op)))
	out.Set(tagSlot, batcher.IntegerValue(d.Tag))
	if d.Reason != "" {
		out.Set(reasonSlot, batcher.TextValue(d.Reason))
	}
	out.Set(locatorWidthSlot, batcher.IntegerValue(int64(len(d.Locator))))
	for i, v := range d.Locator {
		out.Set(locatorSlot+i, v)
	}
	for i, v := range d.Values {
		if v.Kind != batcher.Absent {
			out.Share(valuesSlot+i, v, d.Raw)
		}
	}
	out.End()
	out.Rows[len(out.Rows)-1].SetOrder(d.Order)
}

// Op returns the kind of change.
func (p Packed) Op() sink.Op { return sink.Op(batcher.Row(p).Value(opSlot).Int()) }

// Tag returns the change's Tag.
func (p Packed) Tag() int64 { return batcher.Row(p).Value(tagSlot).Int() }

// IsForMissing is [Change.IsForMissing].
func (p Packed) IsForMissing() bool { return p.Op() == sink.Delete || p.Tag() == RetirementTag }

// Locator returns one part of the stored row's locator.
func (p Packed) Locator(part int) batcher.Value { return batcher.Row(p).Value(locatorSlot + part) }

// AppendLocator appends all of its parts.
func (p Packed) AppendLocator(dst []batcher.Value) []batcher.Value {
	for slot := locatorSlot; slot < p.valuesSlot(); slot++ {
		dst = append(dst, batcher.Row(p).Value(slot))
	}
	return dst
}

// Value returns the new value of a column.
func (p Packed) Value(column int) batcher.Value { return batcher.Row(p).Value(p.valuesSlot() + column) }

func (p Packed) valuesSlot() int {
	return locatorSlot + int(batcher.Row(p).Value(locatorWidthSlot).Int())
}

// Draft returns the change as it was before it was packed. Its values point into p, and are listed in scratch.
func (p Packed) Draft(scratch *[]batcher.Value) Draft {
	row := batcher.Row(p)
	all := row.AppendValues((*scratch)[:0], row.Width())
	*scratch = all
	return Draft{
		Op:      p.Op(),
		Tag:     p.Tag(),
		Reason:  string(all[reasonSlot].Data()),
		Locator: all[locatorSlot:p.valuesSlot()],
		Values:  all[p.valuesSlot():],
		Line:    row.Line(),
		Order:   row.Order(),
		Raw:     row.Raw(),
	}
}

// Change returns the change with its values and its locator as rows, which are added to a batch.
func (d *Draft) Change(rows *batcher.Batch) Change {
	c := Change{Tag: d.Tag, Reason: d.Reason}
	c.Op = d.Op
	rows.Begin(d.Line, d.Raw, len(d.Values))
	for i, v := range d.Values {
		rows.Share(i, v, d.Raw)
	}
	rows.End()
	c.Values = rows.Rows[len(rows.Rows)-1]
	if d.Op != sink.Insert {
		rows.Add(0, nil, d.Locator...)
		c.Locator = rows.Rows[len(rows.Rows)-1]
	}
	return c
}

// Draft is the inverse of Draft.Change.
func (c Change) Draft() Draft {
	d := Draft{
		Op:     c.Op,
		Tag:    c.Tag,
		Reason: c.Reason,
		Values: c.Values.AppendValues(nil, c.Values.Width()),
		Line:   c.Values.Line(),
		Raw:    c.Values.Raw(),
	}
	if c.Locator != nil {
		d.Locator = c.Locator.AppendValues(nil, c.Locator.Width())
	}
	return d
}
