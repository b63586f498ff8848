package pipeline

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// reshape is what a stage does to one schema.
type reshape struct {
	schema *batcher.Schema
	place  columns.Place // of the column that it computes
	to     []int         // where each value goes, if they move
}

func (p *Pipeline) rename(assignments []config.Assignment) {
	var names, parts []string
	for _, a := range assignments {
		names, parts = append(names, a.Name), append(parts, a.Name+" to "+a.Value)
	}
	stage := label("rename", parts...)
	use := p.Use(stage, names)
	schemaOf := PerSchema(func(schema *batcher.Schema) (*batcher.Schema, error) {
		places, err := use.Places(schema)
		out := extended(schema)
		for i, place := range places {
			for _, position := range place {
				out.Names[position] = assignments[i].Value
			}
		}
		for i, place := range places {
			differs := func(name string) bool { return columns.Normalise(name) != columns.Normalise(assignments[i].Value) }
			if place != nil && len(slices.DeleteFunc(slices.Clone(out.Names), differs)) > len(place) {
				return nil, fault.Usage("%s: there is a column %s already (drop it first)", stage, assignments[i].Value)
			}
		}
		return out, err
	})
	p.Rows = p.Rows.Map(stage, func(b *batcher.Batch) (_ *batcher.Batch, err error) {
		b.Schema, err = schemaOf(b.Schema)
		return b, err
	})
}

// Drop adds a stage that leaves these columns out.
func (p *Pipeline) Drop(names []string) {
	stage := label("drop", names...)
	use := p.Use(stage, names)
	shapeOf := PerSchema(func(schema *batcher.Schema) (reshape, error) {
		places, err := use.Places(schema)
		shape := reshape{schema: &batcher.Schema{File: schema.File, Open: schema.Open}, to: slices.Repeat([]int{-1}, len(schema.Names))}
		dropped := slices.Concat(places...)
		for i, name := range schema.Names {
			if kept := shape.schema; !slices.Contains(dropped, i) {
				shape.to[i], kept.Names, kept.Since = len(kept.Names), append(kept.Names, name), append(kept.Since, schema.Since[i])
			}
		}
		return shape, err
	})
	p.Rows = p.Rows.Map(stage, func(b *batcher.Batch) (*batcher.Batch, error) {
		shape, err := shapeOf(b.Schema)
		return shape.move(b), err
	})
}

func (r reshape) move(b *batcher.Batch) *batcher.Batch {
	out := batcher.New(r.schema)
	for _, row := range b.Rows {
		out.AddMoved(row, len(r.schema.Names), r.to)
	}
	return out
}
