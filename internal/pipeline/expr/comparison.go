package expr

import (
	"bytes"
	"regexp"

	"github.com/expr-lang/expr/ast"

	"github.com/loader/loader/batcher"
)

// orders says whether each comparison holds for less, equal and greater.
var orders = map[string][3]bool{
	"<":  {true, false, false},
	"<=": {true, true, false},
	"==": {false, true, false},
	">=": {false, true, true},
	">":  {false, false, true},
}

func comparison(left, right term, op string) term {
	holds := orders[op]
	verdict := func(order int) batcher.Value { return batcher.BooleanValue(holds[order+1]) }
	switch {
	case left.class == numeric || right.class == numeric:
		t := arithmetic(left, right, func(_ *Frame, a, b batcher.Value) batcher.Value { return verdict(compare(a, b)) })
		t.class = logical
		return t
	case left.class == logical || right.class == logical:
		return term{class: logical, eval: func(f *Frame) batcher.Value {
			a := f.truth(&left)
			b := f.truth(&right)
			if a.Kind == batcher.Null || b.Kind == batcher.Null {
				return null
			}
			return verdict(int(a.Bits) - int(b.Bits))
		}}
	case left.class == textual || right.class == textual:
		return textOperation(left, right, logical, func(_ *Frame, a, b []byte) batcher.Value {
			return verdict(bytes.Compare(a, b))
		})
	}

	// Nothing in the expression says what the two sides hold, so each row's values decide.
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a := left.eval(f)
		b := right.eval(f)
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}

		aIsNumber := looksNumeric(a)
		bIsNumber := looksNumeric(b)
		if aIsNumber && bIsNumber || op != "==" && (aIsNumber || bIsNumber) {
			a = f.asNumber(&left, a)
			b = f.asNumber(&right, b)
			if a.Kind == batcher.Null || b.Kind == batcher.Null {
				return null
			}
			return verdict(compare(a, b))
		}
		return verdict(bytes.Compare(f.asText(a).Data(), f.asText(b).Data()))
	}}
}

func compareSides(left, right term, n *ast.BinaryNode, op string) term {
	return comparison(asDateIfComparedWith(left, n.Right), asDateIfComparedWith(right, n.Left), op)
}

var isoDate = regexp.MustCompile(`^\d{4}-(0[1-9]|1[0-2])-[0-3]\d($|[T ]\d)`)

// asDateIfComparedWith reads an operand as a date if other is a literal date.
// As text, 25/03/2025 would come after any ISO date of this century.
func asDateIfComparedWith(operand term, other ast.Node) term {
	if literal, ok := other.(*ast.StringNode); !ok || !isoDate.MatchString(literal.Value) {
		return operand
	}
	return term{class: textual, eval: func(f *Frame) batcher.Value {
		v := f.text(&operand)
		if text := v.Data(); len(text) >= 10 && text[4] == '-' && text[7] == '-' {
			return v
		}
		return f.asDate(&operand, v)
	}}
}

func (c *compiler) equal(left term, n *ast.BinaryNode) term {
	if test, ok := c.blankTest(left, n.Right); ok {
		return test
	}
	right := c.compile(n.Right)
	if test, ok := c.blankTest(right, n.Left); ok {
		return test
	}
	return compareSides(left, right, n, "==")
}

// blankTest compiles == if other is nil or "", and reports whether it is. The test
// is never NULL itself. An empty cell equals both.
func (c *compiler) blankTest(operand term, other ast.Node) (term, bool) {
	_, isNil := other.(*ast.NilNode)
	text, isText := other.(*ast.StringNode)
	isEmptyText := isText && text.Value == ""
	if !isNil && !isEmptyText {
		return term{}, false
	}
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		v := operand.eval(f)
		return batcher.BooleanValue(v.Kind == batcher.Null || !isNil && v.Kind == batcher.Text && v.Len() == 0)
	}}, true
}

func (c *compiler) in(item term, list ast.Node) term {
	switch n := list.(type) {
	case *ast.ArrayNode:
		found := constant(batcher.BooleanValue(false), logical)
		for _, element := range n.Nodes {
			test, ok := c.blankTest(item, element)
			if !ok {
				test = comparison(asDateIfComparedWith(item, element), c.compile(element), "==")
			}
			found = or(found, test)
		}
		return found
	case *ast.BinaryNode:
		if n.Operator == ".." {
			atLeast := comparison(asDateIfComparedWith(item, n.Left), c.compile(n.Left), ">=")
			atMost := comparison(asDateIfComparedWith(item, n.Right), c.compile(n.Right), "<=")
			return and(atLeast, atMost)
		}
	}
	return inJSON(item, c.compile(list))
}
