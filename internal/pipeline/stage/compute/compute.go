// Package compute is the stage that a config calls map: it sets columns to the values of expressions.
package compute

import (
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
	p.MayNest = p.MayNest || expression.MayNest()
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
		for _, row := range b.Rows {
			v, err := expression.Value(frame, row)
			if err != nil {
				p.Reject(out, row, name, err)
				continue
			}
			out.BeginCopy(row, len(target.schema.Names))
			target.place.Set(out, v)
			out.End()
		}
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
