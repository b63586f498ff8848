package rowexpr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
)

// Checks are the rules that a run's rows must meet.
type Checks []Check

// Check is one rule.
type Check struct {
	Expression
	name string
}

// CompileChecks checks the syntax of some rules.
func CompileChecks(settings []config.Check, options expr.Options) (Checks, error) {
	options.HasOld = true
	var checks Checks
	for _, c := range settings {
		compiled, err := Compile(c.Rule, options)
		if err != nil {
			return nil, fault.Usage("check %s: %w", c.Rule, err)
		}
		if !compiled.IsCondition() {
			return nil, fault.Usage("check %s: this is a value, and not true or false", c.Rule)
		}
		checks = append(checks, Check{Expression: compiled, name: c.Name})
	}
	return checks, nil
}

// Bind returns the checks for rows that have these columns.
func (checks Checks) Bind(table []batcher.Column) (Checks, error) {
	var bound Checks
	for _, c := range checks {
		expression, err := c.Bind(table)
		if err != nil {
			return nil, fault.Usage("check %s: %w", c.Source, err)
		}
		bound = append(bound, Check{Expression: expression, name: c.name})
	}
	return bound, nil
}

// Columns lists the columns that they read, from either row.
func (checks Checks) Columns() []int {
	var positions []int
	for _, c := range checks {
		for _, input := range c.Inputs {
			positions = append(positions, input.Column)
		}
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Judge puts rows to some checks. Each task has its own.
type Judge struct {
	checks     Checks
	evaluators []*Evaluator
}

// NewJudge is for checks that are bound.
func (checks Checks) NewJudge() *Judge {
	j := &Judge{checks: checks}
	for _, c := range checks {
		j.evaluators = append(j.evaluators, c.NewEvaluator())
	}
	return j
}

// Refuse returns why the first check that a row fails does so, or "". NULL passes, as it does in SQL.
// The rows are as for [Evaluator.Value].
func (j *Judge) Refuse(row, stored []batcher.Value) string {
	for i, ev := range j.evaluators {
		ev.load(row, stored)
		isFalse, err := ev.expression.IsFalse(&ev.frame, nil)
		if err != nil {
			return j.checks[i].explain("cannot be judged: "+err.Error(), row, stored)
		}
		if isFalse {
			return j.checks[i].explain("is false", row, stored)
		}
	}
	return ""
}

func (c Check) explain(outcome string, row, stored []batcher.Value) string {
	reason := fmt.Sprintf("check %s %s", c.Source, outcome)
	if c.name != "" {
		reason = fmt.Sprintf("check %q: %s %s", c.name, c.Source, outcome)
	}
	var values []string
	for i, input := range c.Inputs {
		values = append(values, c.Names[i]+" is "+describe(input.read(row, stored)))
	}
	if values == nil {
		return reason
	}
	return reason + " (" + strings.Join(values, ", ") + ")"
}

func describe(v batcher.Value) string {
	switch {
	case v.Missing():
		return "NULL"
	case v.Kind == batcher.Text:
		return strconv.Quote(types.Excerpt(v))
	default:
		return types.Excerpt(types.Narrowest(v))
	}
}
