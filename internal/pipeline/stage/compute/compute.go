// Package compute is the stage that a config calls map: it sets columns to the values of expressions.
package compute

import (
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
)

type stage struct{ assignments []config.Assignment }

// FromConfig returns the map that the settings describe, or nil.
func FromConfig(settings config.Stage) pipeline.Stage {
	if len(settings.Map) == 0 {
		return nil
	}
	return stage{assignments: settings.Map}
}

// AddTo adds a step for each column, so that each expression sees the columns before it.
func (s stage) AddTo(p *pipeline.Pipeline) error {
	for _, assignment := range s.assignments {
		if err := addStep(p, assignment.Name, assignment.Value); err != nil {
			return err
		}
	}
	return nil
}

func addStep(p *pipeline.Pipeline, column, source string) error {
	name := pipeline.Label("map", column+" = "+source)
	expression, err := p.Compile(name, source)
	if err != nil {
		return err
	}
	p.Computed(column)
	p.MayNest = p.MayNest || expression.MayNest()
	var hadRows, hadValue atomic.Bool
	p.AddNotes(func() []string {
		if expression.ReadsMember && hadRows.Load() && !hadValue.Load() && !p.IsTopic() {
			return []string{name + ": every row got NULL (loader print shows what the records have)"}
		}
		return nil
	})
	outputFor := pipeline.PerSchema(func(schema *batcher.Schema) (output, error) {
		return newOutput(schema, column), nil
	})

	p.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		frame, err := expression.NewFrame(b.Schema)
		if err != nil {
			return nil, err
		}
		target, err := outputFor(b.Schema)
		if err != nil {
			return nil, err
		}

		out := batcher.New(target.schema)
		out.Grow(b.Size())
		hasValue := false
		for _, row := range b.Rows {
			v, err := expression.Value(frame, row)
			if err != nil {
				p.Reject(out, row, name, err)
				continue
			}
			hasValue = hasValue || !v.Missing()
			out.BeginCopy(row, len(target.schema.Names))
			target.place.Set(out, v)
			out.End()
		}
		hadRows.CompareAndSwap(false, len(out.Rows) > 0)
		hadValue.CompareAndSwap(false, hasValue)
		return out, nil
	})
	return nil
}

// output is a schema that has the computed column, and the column's place in it.
type output struct {
	schema *batcher.Schema
	place  columns.Place
}

func newOutput(input *batcher.Schema, column string) output {
	schema := pipeline.CloneSchema(input)
	return output{schema: schema, place: pipeline.ComputedColumn(schema, column)}
}
