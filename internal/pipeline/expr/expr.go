// Package expr evaluates expr-lang expressions on rows.
//
// The expr-lang library parses them. Its virtual machine computes in floats and boxes every value,
// so the tree is compiled to closures here, with exact decimals and SQL's NULL.
package expr

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/loader/loader/batcher"
)

// Expression is a compiled expression. It is safe for concurrent use, with a Frame for each goroutine.
type Expression struct {
	// Names are the columns that it reads.
	Names []string
	// ReadsClock is set if it calls now.
	ReadsClock bool
	// ReadsMember is set if it looks inside JSON.
	ReadsMember bool
	root        term
}

// term is a compiled part of an expression.
type term struct {
	eval func(f *Frame) batcher.Value
	// class is the type that the term's syntax shows. It decides how an operator reads a cell on its other side.
	class class
	// name is set if the term is a column, for messages.
	name string
	// column is the index of name in the expression's Names.
	column int
	// number is set if the term is a small constant, which then needs no call of eval.
	number batcher.Value
	// literal is set if the term is text in quotes.
	literal string
	// meantAsText is set for text in quotes, the result of string, and what is joined to either.
	// Other text, such as a trimmed cell, may well be meant as a number.
	meantAsText bool
}

// class is the type of a term, as far as it is known before there are any rows.
type class int

const (
	unknown class = iota
	// A numeric term may also give a date, since the a in a + 1 may hold one.
	numeric
	temporal
	textual
	logical
)

// Funcs are a Go program's own functions. They take and give text, with "" for NULL.
type Funcs map[string]func(args ...string) (string, error)

// Options says what an expression can use beyond its row.
type Options struct {
	Funcs Funcs
	// Now, unless it is zero, is what the function now gives.
	Now time.Time
	// HasOld makes old.NAME a column, which is among the Names as OldPrefix and its name.
	HasOld bool
}

// OldPrefix is explained at Options.HasOld.
const OldPrefix = "old."

// Compile checks an expression's syntax, and prepares it for evaluation.
func Compile(source string, funcs Funcs) (*Expression, error) {
	return CompileWith(source, Options{Funcs: funcs})
}

// CompileWith is Compile with more options.
func CompileWith(source string, options Options) (*Expression, error) {
	tree, err := parser.Parse(source)
	if syntax, ok := errors.AsType[*file.Error](err); ok {
		return nil, fmt.Errorf("%s, at character %d%s", syntax.Message, syntax.From+1, hint(syntax.Message))
	}
	if err != nil {
		return nil, err
	}

	c := compiler{source: []rune(source), options: options, variables: map[string]term{}}
	root := c.compile(tree.Node)
	return &Expression{Names: c.names, ReadsClock: c.readsClock, ReadsMember: c.readsMember, root: root}, c.err
}

// sqlSpellings maps tokens of SQL, as the parser's errors quote them, to what an expression has in their place.
var sqlSpellings = map[string]string{
	`("=")`:    "==",
	`("AND")`:  "and",
	`("OR")`:   "or",
	`("LIKE")`: "contains or matches",
	`("IS")`:   "== nil or != nil",
}

// hint returns advice to add to a syntax error that comes from writing SQL, or "".
func hint(message string) string {
	for token, ours := range sqlSpellings {
		if strings.Contains(message, token) {
			return " (write " + ours + ")"
		}
	}
	return ""
}

// Value evaluates the expression. The result is valid until the frame's next use. Text that it
// makes from cells is a Cell, to be typed like any other. A result that is NULL because the record
// omits a field is Absent.
func (e *Expression) Value(f *Frame, row batcher.Row) (batcher.Value, error) {
	f.start(row)
	v := e.root.eval(f)
	if f.inexact && e.root.class == numeric && (isSmall(v) || v.Kind == batcher.Number) {
		v = significant(toDecimal(f.asNumber(&e.root, v)))
	}

	v = f.storable(v)
	switch {
	case v.Kind == batcher.Null && f.absent:
		v.Kind = batcher.Absent
	case v.Kind == batcher.Text && e.root.name == "" && !f.origin.exact:
		// A point or a comma in text made only of literals must not be read as the file's decimal mark.
		if f.origin.cell || !bytes.ContainsAny(v.Data(), ".,") {
			v.Kind = batcher.Cell
		}
	}
	return v, f.err
}

// Holds reports whether the expression is true, which NULL is not.
func (e *Expression) Holds(f *Frame, row batcher.Row) (bool, error) {
	f.start(row)
	v := f.truth(&e.root)
	f.undecided = v.Kind == batcher.Null && f.absent
	return v.Bits == 1, f.err
}

// IsFalse reports whether the expression is false, which NULL is not.
func (e *Expression) IsFalse(f *Frame, row batcher.Row) (bool, error) {
	f.start(row)
	v := f.truth(&e.root)
	return v.Kind == batcher.Boolean && v.Bits == 0, f.err
}

// MayNest reports whether the value can be nested JSON even though no column is.
func (e *Expression) MayNest() bool { return e.root.class == unknown && e.root.name == "" }

// IsCondition reports whether the expression can be true or false.
func (e *Expression) IsCondition() bool {
	return slices.Contains([]class{unknown, logical}, e.root.class)
}
