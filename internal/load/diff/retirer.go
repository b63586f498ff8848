package diff

import (
	"bytes"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/load/rowexpr"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
)

// retirer works out the update for a stored row that the files lack. Each task has its own.
type retirer struct {
	plan       *plan.Plan
	read       *projection
	run        int64
	evaluators []*rowexpr.Evaluator
	// reads are the columns that stored has values for. Again takes the values of a second retirement.
	reads         []int
	stored, again []batcher.Value
	scratch       []byte
}

// retirementColumns lists the columns that a retirement sets or reads.
func retirementColumns(r *plan.Retirement) []int {
	if r == nil {
		return nil
	}
	var positions []int
	for _, set := range r.Sets {
		positions = append(positions, set.Column)
		for _, input := range set.Expression.Inputs {
			positions = append(positions, input.Column)
		}
	}
	return positions
}

func newRetirer(p *plan.Plan, read *projection, run int64) *retirer {
	width := len(p.Definition.Columns)
	r := &retirer{
		plan:   p,
		read:   read,
		run:    run,
		reads:  retirementColumns(p.Retirement),
		stored: make([]batcher.Value, width),
		again:  make([]batcher.Value, width),
	}
	for _, set := range p.Retirement.Sets {
		r.evaluators = append(r.evaluators, set.Expression.NewEvaluator())
	}
	return r
}

// retire fills in the values of the update, and reports false if the row has been retired already.
func (r *retirer) retire(values []batcher.Value, stored batcher.Row) (bool, error) {
	r.scratch = r.scratch[:0]
	for _, position := range r.reads {
		r.stored[position] = r.read.value(stored, position)
	}
	differs, err := r.evaluate(values)
	if err != nil || !differs {
		return false, err
	}
	if r.plan.Retirement.MayRepeat {
		if err := r.checkSettles(values); err != nil {
			return false, err
		}
	}

	for _, touched := range r.plan.Touched {
		values[touched.Column] = touched.Value
	}
	if system := r.plan.System; system.Run >= 0 {
		values[system.Run] = batcher.IntegerValue(r.run)
		values[system.Line] = batcher.Value{Kind: batcher.Null}
	}
	return true, nil
}

// evaluate fills in the new values, and reports whether the stored ones have yet to be replaced by them.
// A time is never the same twice, so a column that is to hold one only has to have a value.
func (r *retirer) evaluate(values []batcher.Value) (differs bool, err error) {
	retirement := r.plan.Retirement
	for i := range retirement.Sets {
		set := &retirement.Sets[i]
		v, err := r.value(set, r.evaluators[i])
		if err != nil {
			return false, fmt.Errorf("--on-missing %s=%s: %w", set.Converter.Column.Name, set.Expression.Source, err)
		}
		values[set.Column] = v

		was := r.stored[set.Column]
		isDone := types.Equal(set.Converter.Column.Type, v, was) || set.Expression.ReadsClock && !was.Missing()
		differs = differs || !isDone && (set.Tells || retirement.MayRepeat)
	}
	return differs, nil
}

func (r *retirer) value(set *plan.Set, evaluator *rowexpr.Evaluator) (batcher.Value, error) {
	v, err := evaluator.Value(r.stored, r.stored)
	if err != nil || v.Missing() {
		return batcher.Value{Kind: batcher.Null}, err
	}
	now := r.plan.Retirement.Now
	if set.Expression.ReadsClock && v.String() == now.UTC().Format(time.RFC3339Nano) {
		return set.Converter.ConvertTime(now)
	}
	// The evaluator will use its memory again.
	if v.Kind < batcher.Integer {
		v = batcher.DataValue(v.Kind, bytes.Clone(v.Data()))
	}
	if v.Kind == batcher.Boolean && set.Converter.Column.Type == batcher.TypeInteger {
		v = batcher.IntegerValue(v.Int())
	}
	return stage.Convert(&set.Converter, v, &r.scratch)
}

// checkSettles fails if the next run would change the row again.
func (r *retirer) checkSettles(values []batcher.Value) error {
	for _, set := range r.plan.Retirement.Sets {
		r.stored[set.Column] = values[set.Column]
	}
	differs, err := r.evaluate(r.again)
	if differs {
		return fault.Usage("--on-missing would change the same rows in every run " +
			"(also give some column a fixed value, as in active=false, to show that a row is retired)")
	}
	return err
}
