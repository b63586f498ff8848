package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Diff is a change as a person reads it.
type Diff struct {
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

// Preview keeps the first few changes of each kind, by kind and then by line.
type Preview struct {
	Run   *Run
	Limit int
	Diffs []Diff
	seen  [sink.Delete + 1]int
}

// OpNames are the values of Diff.Op.
var OpNames = [...]string{sink.Insert: "insert", sink.Update: "update", sink.Delete: "delete"}

// Wants reports whether a change of this kind would be kept.
func (p *Preview) Wants(op sink.Op) bool { return p.seen[op] < p.Limit }

// Add keeps a change if it is among the first of its kind.
func (p *Preview) Add(c Change) {
	if !p.Wants(c.Op) {
		return
	}
	p.seen[c.Op]++
	d := p.Run.Diff(c)
	at, _ := slices.BinarySearchFunc(p.Diffs, d, func(kept, d Diff) int {
		// The names of the kinds happen to sort backwards: update, insert, delete.
		return cmp.Or(cmp.Compare(d.Op, kept.Op), cmp.Compare(kept.position, d.position), -1)
	})
	p.Diffs = slices.Insert(p.Diffs, at, d)
}

// Diff spells out one of the run's changes.
func (r *Run) Diff(c Change) Diff {
	d := Diff{Op: OpNames[c.Op], Fields: []Field{}, position: c.Line}
	d.File, d.Line = r.Locate(c.Line)
	for i, column := range r.Undo.Columns {
		field := Field{Column: column.Name, Old: shown(column, c.Old, i), New: shown(column, c.New, i)}
		switch {
		case column.Hidden || slices.Contains(r.Undo.System, column.Name):
		case slices.Contains(r.Key, column.Name):
			if c.Op == sink.Delete {
				field.New = field.Old
			}
			d.Key = append(d.Key, Field{Column: column.Name, New: field.New})
		case c.Op == sink.Update && c.Old[i].Kind != batcher.Absent, c.Op != sink.Update && field.Old != field.New:
			d.Fields = append(d.Fields, field)
		}
	}
	return d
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

// diffs returns up to limit of a recorded run's changes of each kind.
func (r *Run) diffs(ctx context.Context, q sink.Querier, limit int) ([]Diff, error) {
	p := Preview{Run: r, Limit: limit, Diffs: []Diff{}}
	for _, op := range []sink.Op{sink.Update, sink.Insert, sink.Delete} {
		err := r.eachChange(ctx, q, "changes of kind", func(c Change) error {
			p.Add(c)
			return nil
		}, integer(int64(op)), integer(int64(limit)))
		if err != nil {
			return nil, err
		}
	}
	return p.Diffs, nil
}
