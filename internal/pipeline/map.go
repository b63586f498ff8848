package pipeline

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/columns"
	"github.com/loader/loader/internal/expression"
	"github.com/loader/loader/internal/fault"
)

// compile returns an expression, and what makes its frame for a batch.
func (p *Pipeline) compile(stage, source string) (*expression.Expression, func(*batcher.Schema) (*expression.Frame, error), error) {
	e, err := expression.Compile(source, p.funcs)
	if err != nil {
		return nil, nil, fault.Usage("%s: %w", stage, err)
	}
	placesIn := PerSchema(p.Use(stage, e.Names).Places)
	return e, func(schema *batcher.Schema) (*expression.Frame, error) {
		places, err := placesIn(schema)
		return &expression.Frame{Rules: p.Rules, Places: places, Numbers: p.Numbers(schema)}, err
	}, nil
}

func (p *Pipeline) filter(source string) error {
	stage := label("filter", source)
	e, newFrame, err := p.compile(stage, source)
	if err != nil {
		return err
	}
	if !e.IsCondition() {
		return fault.Usage("%s: this is a value, and not true or false", stage)
	}
	p.Rows = p.Rows.Map(stage, func(b *batcher.Batch) (*batcher.Batch, error) {
		frame, err := newFrame(b.Schema)
		if err != nil {
			return nil, err
		}
		before := len(b.Rows)
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
			holds, err := e.Holds(frame, row)
			if err != nil {
				p.Reject(b, row, stage, err)
			} else if frame.Undecided() {
				p.Undecided.Store(true)
			}
			return !holds || err != nil
		})
		p.Filtered.Add(int64(before - len(b.Rows) - b.Rejected()))
		return b, p.vet(b)
	})
	return nil
}

// reshape is what a stage does to one schema.
type reshape struct {
	schema *batcher.Schema
	place  columns.Place // of the column that it computes
	to     []int         // where each value goes, if they move
}

func (p *Pipeline) compute(a config.Assignment) error {
	stage := label("map", a.Name+" = "+a.Value)
	e, newFrame, err := p.compile(stage, a.Value)
	if err != nil {
		return err
	}
	p.MayNest = p.MayNest || e.MayNest()
	shapeOf := PerSchema(func(schema *batcher.Schema) (reshape, error) {
		if place := columns.Locate(schema, a.Name); place != nil {
			return reshape{schema: schema, place: place}, nil
		}
		return reshape{schema: extended(schema, a.Name), place: columns.Place{len(schema.Names)}}, nil
	})
	p.Rows = p.Rows.Map(stage, func(b *batcher.Batch) (*batcher.Batch, error) {
		frame, err := newFrame(b.Schema)
		if err != nil {
			return nil, err
		}
		shape, _ := shapeOf(b.Schema)
		out := batcher.New(shape.schema)
		out.Grow(b.Size())
		for _, row := range b.Rows {
			v, err := e.Value(frame, row)
			if err != nil {
				p.Reject(out, row, stage, err)
				continue
			}
			out.BeginCopy(row, len(shape.schema.Names))
			for _, position := range shape.place {
				out.Set(position, v)
				v = batcher.Value{} // other spellings of a JSON key give way
			}
			out.End()
		}
		return out, p.vet(out)
	})
	return nil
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
			same := func(name string) bool { return columns.Normalise(name) != columns.Normalise(assignments[i].Value) }
			if place != nil && len(slices.DeleteFunc(slices.Clone(out.Names), same)) > len(place) {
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
