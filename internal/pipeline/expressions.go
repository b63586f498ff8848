package pipeline

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// compile returns an expression, and what makes its frame for a batch.
func (p *Pipeline) compile(stage, source string) (*expr.Expression, func(*batcher.Schema) (*expr.Frame, error), error) {
	e, err := expr.Compile(source, p.funcs)
	if err != nil {
		return nil, nil, fault.Usage("%s: %w", stage, err)
	}
	placesIn := PerSchema(p.Use(stage, e.Names).Places)
	return e, func(schema *batcher.Schema) (*expr.Frame, error) {
		places, err := placesIn(schema)
		return &expr.Frame{Rules: p.Rules, Places: places, Numbers: p.Numbers(schema)}, err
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
