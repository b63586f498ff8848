// Package expr evaluates expr-lang expressions on rows.
//
// Expr parses them. Its own machine computes in floats and boxes every value, so
// the tree is compiled to closures here, with exact decimals and SQL's NULL.
package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Expression is a compiled expression. It is safe for concurrent use, with a Frame for each goroutine.
type Expression struct {
	// Names are the columns that it reads.
	Names []string
	root  term
}

// term is a compiled part of an expression.
type term struct {
	eval func(f *Frame) batcher.Value
	// class is what its form shows it to be, which decides what an operator does with a cell.
	class class
	// name is set for a column, for messages.
	name string
	// column is the place of that among the expression's Names.
	column int
	// number is set for a small constant.
	number batcher.Value
}

type class int

const (
	unknown class = iota
	numeric
	textual
	logical
)

// Funcs are a Go program's own functions. They take and give text, with "" for NULL.
type Funcs map[string]func(args ...string) (string, error)

// Compile checks an expression's syntax.
func Compile(source string, funcs Funcs) (*Expression, error) {
	tree, err := parser.Parse(source)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s, at character %d%s", syntax.Message, syntax.From+1, hint(syntax.Message))
	}
	if err != nil {
		return nil, err
	}
	c := compiler{source: []rune(source), funcs: funcs, variables: map[string]term{}}
	root := c.compile(tree.Node)
	return &Expression{c.names, root}, c.err
}

// hint is for those who write SQL.
func hint(message string) string {
	for token, ours := range map[string]string{`("=")`: "==", `("AND")`: "and", `("OR")`: "or", `("LIKE")`: "contains or matches", `("IS")`: "== nil"} {
		if strings.Contains(message, token) {
			return " (write " + ours + ")"
		}
	}
	return ""
}

// Frame is the state of an evaluation.
type Frame struct {
	Rules *columns.Rules
	// Places says where rows hold each of the expression's Names.
	Places []columns.Place
	// Numbers reads cells where a number is wanted.
	Numbers types.Converter

	row     batcher.Row
	scratch []byte
	absent  bool // a field that the record omits was read
	unsure  bool // a condition was NULL for want of one
	inexact bool // a quotient was rounded
	origin
	err error
}

// origin is where the text that an expression makes has come from.
type origin struct {
	cell  bool
	exact bool // something whose type is known, such as a JSON string or a number
}

var null = batcher.Value{Kind: batcher.Null}

// fail keeps the first error. Evaluation goes on, with NULL.
func (f *Frame) fail(format string, args ...any) batcher.Value {
	if f.err == nil {
		f.err = fmt.Errorf(format, args...)
	}
	return null
}

func (f *Frame) misfit(t *term, v batcher.Value, problem error) batcher.Value {
	if t.name != "" {
		return f.fail("column %s: %q %w", t.name, types.Excerpt(v), problem)
	}
	return f.fail("%q %w", types.Excerpt(f.spelt(v)), problem)
}

func (f *Frame) start(row batcher.Row) {
	f.row, f.scratch, f.absent, f.inexact, f.origin, f.err = row, f.scratch[:0], false, false, origin{}, nil
}

// Value evaluates the expression. The result is valid until the frame's next use. Text that it
// makes from cells is a Cell, to be typed like any other. What is NULL for want of a field is Absent.
func (e *Expression) Value(f *Frame, row batcher.Row) (batcher.Value, error) {
	f.start(row)
	v := e.root.eval(f)
	if f.inexact && e.root.class == numeric && (isSmall(v) || v.Kind == batcher.Number) {
		v = significant(toDecimal(f.asNumber(&e.root, v)))
	}
	switch v = f.spelt(v); {
	case v.Kind == batcher.Null && f.absent:
		v.Kind = batcher.Absent
	case v.Kind == batcher.Text && e.root.name == "" && !f.exact && (f.cell || !bytes.ContainsAny(v.Data(), ".,")): // a literal has no file's decimal mark
		v.Kind = batcher.Cell
	}
	return v, f.err
}

// Holds reports whether the expression is true, which NULL is not.
func (e *Expression) Holds(f *Frame, row batcher.Row) (bool, error) {
	f.start(row)
	v := f.truth(&e.root)
	f.unsure = v.Kind == batcher.Null && f.absent
	return v.Bits == 1, f.err
}

// Undecided reports whether Holds was last false only because the record omits a field.
func (f *Frame) Undecided() bool { return f.unsure }

// MayNest reports whether the value can be nested JSON even though no column is.
func (e *Expression) MayNest() bool { return e.root.class == unknown && e.root.name == "" }

// IsCondition reports whether the expression can be true or false.
func (e *Expression) IsCondition() bool {
	return slices.Contains([]class{unknown, logical}, e.root.class)
}

var (
	truthValues  = types.Converter{Column: booleanColumn, Declared: true}
	errNoBoolean = errors.New("is not true or false")
)

// truth evaluates a term to a Boolean or NULL.
func (f *Frame) truth(t *term) batcher.Value {
	before, inexact := f.origin, f.inexact
	v := t.eval(f)
	if f.origin, f.inexact = before, inexact; v.Kind == batcher.Boolean || v.Kind == batcher.Null {
		return v
	}
	converted, err := truthValues.Convert(f.spelt(v), &f.scratch)
	if err != nil {
		return f.misfit(t, v, errNoBoolean)
	}
	return converted
}

// text evaluates a term to Text or NULL.
func (f *Frame) text(t *term) batcher.Value { return f.asText(t.eval(f)) }

func (f *Frame) asText(v batcher.Value) batcher.Value {
	v = f.spelt(v)
	f.cell, f.exact = f.cell || v.Kind == batcher.Cell, f.exact || v.Kind > batcher.Text
	switch {
	case v.Kind == batcher.Null:
		return v
	case v.Kind >= batcher.Integer:
		return f.made(batcher.Text, v.AppendText(f.scratch))
	default:
		return batcher.DataValue(batcher.Text, v.Data())
	}
}

// made takes what has been appended to the scratch space as a value.
func (f *Frame) made(kind batcher.Kind, grown []byte) batcher.Value {
	start := len(f.scratch)
	f.scratch = grown
	return batcher.DataValue(kind, grown[start:])
}
