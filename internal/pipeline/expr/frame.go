package expr

import (
	"errors"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Frame is the state of an evaluation.
type Frame struct {
	Rules *columns.Rules
	// Places says where rows hold each of the expression's Names.
	Places []columns.Place
	// Inputs, if set, has the value of each of the Names, from Input. Evaluation then needs no row.
	Inputs []batcher.Value
	// Numbers reads cells where a number is wanted.
	Numbers types.Converter

	row       batcher.Row
	scratch   []byte
	absent    bool // a field that the record omits was read
	undecided bool // a condition was NULL because of such a field
	inexact   bool // a quotient was rounded
	origin    origin
	err       error
}

// origin records what went into the text that an expression makes, which decides whether its type is inferred.
type origin struct {
	cell  bool // a cell, whose type is not known yet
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

// failValue fails with a message that quotes the value of t, and names its column if it has one.
func (f *Frame) failValue(t *term, v batcher.Value, problem error) batcher.Value {
	if t.name != "" {
		return f.fail("column %s: %q %w", t.name, types.Excerpt(f.storable(v)), problem)
	}
	return f.fail("%q %w", types.Excerpt(f.storable(v)), problem)
}

// read returns the value of one of the expression's Names.
func (f *Frame) read(name int) batcher.Value {
	if f.Inputs != nil {
		return f.Inputs[name]
	}
	return f.Places[name].Value(f.row)
}

func (f *Frame) start(row batcher.Row) {
	f.row = row
	f.scratch = f.scratch[:0]
	f.absent = false
	f.inexact = false
	f.origin = origin{}
	f.err = nil
}

// Undecided reports whether Holds was last false only because the record omits a field.
func (f *Frame) Undecided() bool { return f.undecided }

var (
	truthValues  = types.Converter{Column: batcher.Column{Type: batcher.TypeBoolean}, Declared: true}
	errNoBoolean = errors.New("is not true or false")
)

// truth evaluates a term to a Boolean or NULL.
func (f *Frame) truth(t *term) batcher.Value {
	// What a condition reads does not go into the result, so it must not affect the result's type or rounding.
	origin, inexact := f.origin, f.inexact
	v := t.eval(f)
	f.origin, f.inexact = origin, inexact

	if v.Kind == batcher.Boolean || v.Kind == batcher.Null {
		return v
	}
	converted, err := truthValues.Convert(f.storable(v), &f.scratch)
	if err != nil {
		return f.failValue(t, v, errNoBoolean)
	}
	return converted
}

// text evaluates a term to Text or NULL.
func (f *Frame) text(t *term) batcher.Value { return f.asText(t.eval(f)) }

func (f *Frame) asText(v batcher.Value) batcher.Value {
	v = f.storable(v)
	f.origin.cell = f.origin.cell || v.Kind == batcher.Cell
	f.origin.exact = f.origin.exact || v.Kind > batcher.Text
	switch {
	case v.Kind == batcher.Null:
		return v
	case v.Kind >= batcher.Integer:
		return f.fromScratch(batcher.Text, v.AppendText(f.scratch))
	default:
		return batcher.DataValue(batcher.Text, v.Data())
	}
}

// fromScratch returns as a value the bytes that grown adds to the scratch space, and keeps them there.
func (f *Frame) fromScratch(kind batcher.Kind, grown []byte) batcher.Value {
	start := len(f.scratch)
	f.scratch = grown
	return batcher.DataValue(kind, grown[start:])
}
