package catalog

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Diff is a change as a person reads it.
type Diff struct {
	// Table is set in a run of several tables.
	Table  string  `json:"table,omitempty"`
	Op     string  `json:"op"`
	File   string  `json:"file,omitempty"`
	Line   int64   `json:"line,omitempty"`
	Key    []Field `json:"key,omitempty"`
	Fields []Field `json:"fields"`

	position int64 // its line, counted through the run
}

// Field is a column's value before and after, each nil for NULL. A key's value is in New.
type Field struct {
	Column string  `json:"column"`
	Old    *string `json:"old"`
	New    *string `json:"new"`
}

// OpNames are the values of Diff.Op.
var OpNames = [...]string{sink.Insert: "insert", sink.Update: "update", sink.Delete: "delete"}

// Diff spells out one of the run's changes.
func (r *Run) Diff(c Change) Diff {
	d := Diff{Op: OpNames[c.Op], Fields: []Field{}, position: c.Line}
	d.File, d.Line = r.Locate(c.Line)
	if r.Part > 0 {
		d.Table = r.Table
	}
	for i, column := range r.Undo.Columns {
		if column.Hidden || slices.Contains(r.Undo.System, column.Name) {
			continue
		}
		field := Field{Column: column.Name, Old: shown(column, c.Old, i), New: shown(column, c.New, i)}
		if slices.Contains(r.Key, column.Name) {
			d.Key = append(d.Key, Field{Column: column.Name, New: keyValue(c.Op, field)})
			continue
		}
		isShown := field.Old != nil || field.New != nil
		if c.Op == sink.Update {
			isShown = c.Old[i].Kind != batcher.Absent
		}
		if isShown {
			d.Fields = append(d.Fields, field)
		}
	}
	return d
}

func keyValue(op sink.Op, field Field) *string {
	if op == sink.Delete {
		return field.Old
	}
	return field.New
}

func shown(column batcher.Column, image []batcher.Value, i int) *string {
	if len(image) == 0 {
		return nil
	}
	return Shown(column, image[i])
}

// Shown returns a stored value as text, or nil for NULL.
func Shown(column batcher.Column, v batcher.Value) *string {
	switch {
	case v.Missing():
		return nil
	case column.Type == batcher.TypeBoolean:
		return new(string(types.AppendCanonical(nil, column.Type, v)))
	default:
		return new(v.String())
	}
}
