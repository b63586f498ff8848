package scope

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// AddTo adds the stage that gives each row the scope's values, where it has none. A row that has another value keeps
// it, and is rejected once it can be compared by its type.
func (s Scope) AddTo(p *pipeline.Pipeline) {
	if len(s) == 0 {
		return
	}
	var parts []string
	var values []batcher.Value
	for _, a := range s {
		parts = append(parts, a.Name+" = "+a.Value)
		values = append(values, batcher.DataValue(batcher.Cell, []byte(a.Value)))
	}
	outputFor := pipeline.PerSchema(s.outputFor)

	p.Map(pipeline.Label("scope", parts...), func(b *batcher.Batch) (*batcher.Batch, error) {
		target, err := outputFor(b.Schema)
		if err != nil {
			return nil, err
		}
		out := batcher.New(target.schema)
		out.Grow(b.Size())
		for _, row := range b.Rows {
			out.BeginCopy(row, len(target.schema.Names))
			for i, place := range target.places {
				if !p.Rules.HasValue(types.Trimmed(place.Value(row))) {
					place.Set(out, values[i])
				}
			}
			out.End()
		}
		return out, nil
	})
}

// output is a schema that has the scope's columns, and their places in it.
type output struct {
	schema *batcher.Schema
	places []columns.Place
}

func (s Scope) outputFor(input *batcher.Schema) (output, error) {
	o := output{schema: pipeline.CloneSchema(input)}
	for _, a := range s {
		name := a.Name
		if place := columns.LocateAlike(input, name); place != nil && !input.Open {
			name = input.Names[place[0]]
		}
		o.places = append(o.places, pipeline.ComputedColumn(o.schema, name))
	}
	return o, nil
}
