// Package rowexpr evaluates expressions on the typed values of a table's rows, for checks and for --on-missing.
package rowexpr

import (
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Expression is a compiled expression. It must be bound to a table before it is evaluated.
type Expression struct {
	*expr.Expression
	Source string
	// Inputs has one for each of the Names, once it is bound.
	Inputs []Input
}

// Input is a column that an expression reads.
type Input struct {
	Column int
	Type   batcher.Type
	// IsOld is set if it is read from the stored row.
	IsOld bool
}

// Compile checks an expression's syntax.
func Compile(source string, options expr.Options) (Expression, error) {
	compiled, err := expr.CompileWith(source, options)
	return Expression{Expression: compiled, Source: source}, err
}

// Bind returns the expression for rows that have these columns.
func (e Expression) Bind(table []batcher.Column) (Expression, error) {
	e.Inputs = nil
	for _, name := range e.Names {
		name, isOld := strings.CutPrefix(name, expr.OldPrefix)
		position, err := columns.Require(table, name)
		if err != nil {
			return e, err
		}
		e.Inputs = append(e.Inputs, Input{Column: position, Type: table[position].Type, IsOld: isOld})
	}
	return e, nil
}

// Reads reports whether it reads a column.
func (e Expression) Reads(column int) bool {
	return slices.ContainsFunc(e.Inputs, func(input Input) bool { return input.Column == column })
}

// Evaluator evaluates one expression. Each task has its own.
type Evaluator struct {
	expression Expression
	frame      expr.Frame
}

// NewEvaluator is for an expression that is bound.
func (e Expression) NewEvaluator() *Evaluator {
	return &Evaluator{expression: e, frame: expr.Frame{
		Rules:   new(columns.Rules),
		Inputs:  make([]batcher.Value, len(e.Inputs)),
		Numbers: types.Converter{Column: batcher.Column{Type: batcher.TypeDecimal}, Declared: true},
	}}
}

// Value evaluates the expression on a row and the stored one, which both have a value for each column. Where the row's
// is Absent, the stored one stays, and so is read in its place. The result is valid until the next.
func (ev *Evaluator) Value(row, stored []batcher.Value) (batcher.Value, error) {
	ev.load(row, stored)
	return ev.expression.Value(&ev.frame, nil)
}

func (ev *Evaluator) load(row, stored []batcher.Value) {
	for i, input := range ev.expression.Inputs {
		ev.frame.Inputs[i] = expr.Input(input.Type, input.read(row, stored))
	}
}

func (input Input) read(row, stored []batcher.Value) batcher.Value {
	if input.IsOld || row[input.Column].Kind == batcher.Absent {
		return stored[input.Column]
	}
	return row[input.Column]
}
