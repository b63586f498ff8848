package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// drafter sets a row beside the stored one, and drafts the change between them. Each task has its own.
type drafter struct {
	plan *plan.Plan
	read *projection

	// storedValues are those of the row that isUnchanged last saw.
	storedValues []batcher.Value
	locator      []batcher.Value
}

// isUnchanged reports whether a stored row has all of these values.
func (d *drafter) isUnchanged(values []batcher.Value, stored batcher.Row) bool {
	d.storedValues = stored.AppendValues(d.storedValues[:0], len(d.read.columns))
	for _, column := range d.read.compared {
		v := values[column.position]
		was := batcher.Value{Kind: batcher.Null}
		if column.at >= 0 {
			was = d.storedValues[column.at]
		}
		if !v.Same(was) && v.Kind != batcher.Absent && !types.Equal(column.kind, v, was) {
			return false
		}
	}
	return true
}

// draft returns the insert or update that stores a row. It is valid until the next.
func (d *drafter) draft(row *Candidate) change.Draft {
	draft := change.Draft{
		Op:     sink.Insert,
		Values: row.Values,
		Line:   row.Line.Line(),
		Order:  row.Line.Order(),
		Raw:    row.Line.Raw(),
	}
	if row.stored != nil {
		draft.Op = sink.Update
		draft.Values = d.withStoredKey(row.Values, row.stored)
		draft.Locator = d.locate(row.stored)
	} else if id := d.plan.System.ID; id >= 0 {
		draft.Values[id] = batcher.IntegerValue(row.id)
	}
	return draft
}

// withStoredKey spells a change's key as the stored row does. The writer leaves it so, and knows the row again by it.
func (d *drafter) withStoredKey(values []batcher.Value, stored batcher.Row) []batcher.Value {
	for i, position := range d.plan.Key.Positions {
		values[position] = stored.Value(d.read.key[i])
	}
	return values
}

func (d *drafter) locate(stored batcher.Row) []batcher.Value {
	d.locator = d.locator[:0]
	for _, at := range d.read.locator {
		d.locator = append(d.locator, stored.Value(at))
	}
	return d.locator
}
