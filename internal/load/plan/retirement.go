package plan

import (
	"slices"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/rowexpr"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Retirement says how to update a stored row that the files lack.
type Retirement struct {
	Sets []Set
	// Now is the run's time.
	Now time.Time
	// MayRepeat is set if every value is worked out from the one that it replaces, and so might never settle.
	MayRepeat bool
}

// Set is one column of a retirement.
type Set struct {
	Column     int
	Expression rowexpr.Expression
	Converter  types.Converter
	// Tells is set if the column shows whether a row has been retired already.
	Tells bool
}

func (p *Plan) addRetirementColumns(target *resolve.Target) error {
	if target.OnMissing == nil {
		return nil
	}
	p.Retirement = &Retirement{Now: target.Now}
	for i, expression := range target.OnMissing {
		position, err := p.columnToSet(target, target.Settings.OnMissing[i].Name, typeOf(expression))
		if err != nil {
			return fault.Usage("--on-missing: %w", err)
		}
		set := Set{Column: position, Expression: expression, Converter: p.converterFor(position)}
		p.Retirement.Sets = append(p.Retirement.Sets, set)
	}
	return nil
}

// typeOf returns the type for a new column that is to hold an expression's values.
func typeOf(e rowexpr.Expression) batcher.Type {
	if e.ReadsClock {
		return batcher.TypeTimestampTZ
	}
	if len(e.Names) > 0 {
		return batcher.TypeText
	}
	v, _ := e.NewEvaluator().Value(nil, nil) // An error comes again when a row is retired.
	switch {
	case v.Kind == batcher.Boolean:
		return batcher.TypeBoolean
	case v.Kind == batcher.Number && types.Narrowest(v).Kind == batcher.Integer:
		return batcher.TypeInteger
	case v.Kind == batcher.Number:
		return batcher.TypeDecimal
	default:
		return batcher.TypeText
	}
}

// bindRetirement also decides which columns tell that a row is retired. One such as misses=misses+1 cannot, so it is
// set only along with the others.
func (p *Plan) bindRetirement(target *resolve.Target) error {
	r := p.Retirement
	if r == nil {
		return nil
	}
	for i := range r.Sets {
		set := &r.Sets[i]
		name := target.Settings.OnMissing[i].Name
		if slices.Contains(p.Key.Positions, set.Column) {
			return fault.Usage("--on-missing cannot set column %s, which is in the key", name)
		}
		isSet := func(m sink.Match) bool { return m.Column == set.Column }
		if slices.ContainsFunc(target.Scope.Matches(p.Definition), isSet) {
			return fault.Usage("--on-missing cannot set column %s, which is in the scope", name)
		}
		var err error
		if set.Expression, err = set.Expression.Bind(p.Definition.Columns); err != nil {
			return fault.Usage("--on-missing %s: %w (text goes in quotes, as in '%[1]s=\"gone\"')", name, err)
		}
	}

	r.MayRepeat = true
	for i := range r.Sets {
		set := &r.Sets[i]
		set.Tells = !slices.ContainsFunc(r.Sets, func(other Set) bool { return set.Expression.Reads(other.Column) })
		r.MayRepeat = r.MayRepeat && !set.Tells
	}
	return nil
}
