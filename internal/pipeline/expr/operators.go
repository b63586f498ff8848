package expr

import (
	"bytes"
	"regexp"

	"github.com/expr-lang/expr/ast"

	"github.com/loader/loader/batcher"
)

func (c *compiler) unary(n *ast.UnaryNode) term {
	operand := c.compile(n.Node)
	if n.Operator == "not" || n.Operator == "!" {
		return not(operand)
	}
	return arithmetic(constant(small(0, 0), numeric), operand, arithmetics[n.Operator])
}

func not(operand term) term {
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		v := f.truth(&operand)
		if v.Kind == batcher.Boolean {
			v.Bits ^= 1
		}
		return v
	}}
}

var textTests = map[string]func(text, part []byte) bool{"contains": bytes.Contains, "startsWith": bytes.HasPrefix, "endsWith": bytes.HasSuffix}

func (c *compiler) binary(n *ast.BinaryNode) term {
	left := c.compile(n.Left)
	switch n.Operator {
	case "in":
		return c.in(left, n.Right)
	case "matches":
		return c.matches(left, n.Right)
	case "==":
		return c.equal(left, n)
	case "!=":
		return not(c.equal(left, n))
	}
	right := c.compile(n.Right)
	switch op := n.Operator; {
	case op == "and" || op == "&&":
		return connective(left, right, 0)
	case op == "or" || op == "||":
		return connective(left, right, 1)
	case op == "??":
		return term{class: either(left, right), eval: func(f *Frame) batcher.Value {
			if v := left.eval(f); v.Kind != batcher.Null {
				return v
			}
			return right.eval(f)
		}}
	case op == "+" && (left.class == textual || right.class == textual):
		return onTexts(left, right, textual, func(f *Frame, a, b []byte) batcher.Value {
			return f.made(batcher.Text, append(append(f.scratch, a...), b...))
		})
	case textTests[op] != nil:
		return textTest(left, right, textTests[op])
	case arithmetics[op] != nil:
		return arithmetic(left, right, arithmetics[op])
	case orders[op] != [3]bool{}:
		return compareSides(left, right, n, op)
	default:
		return c.fail("%s can only follow in", n)
	}
}

func compareSides(left, right term, n *ast.BinaryNode, op string) term {
	return comparison(besideDate(left, n.Right), besideDate(right, n.Left), op)
}

var isoDate = regexp.MustCompile(`^\d{4}-(0[1-9]|1[0-2])-[0-3]\d($|[T ]\d)`)

// besideDate reads an operand as a date if it is compared with one, since 25/03/2025 as text comes after any date of this century.
func besideDate(operand term, other ast.Node) term {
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

// connective is and or or: one side with the deciding value settles it, even if the other is NULL.
func connective(left, right term, deciding uint64) term {
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a := f.truth(&left)
		if a.Kind == batcher.Boolean && a.Bits == deciding {
			return a
		}
		if b := f.truth(&right); b.Kind == batcher.Null || b.Bits == deciding {
			return b
		}
		return a
	}}
}

func onTexts(left, right term, class class, apply func(f *Frame, a, b []byte) batcher.Value) term {
	return term{class: class, eval: func(f *Frame) batcher.Value {
		a, b := f.text(&left), f.text(&right)
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		return apply(f, a.Data(), b.Data())
	}}
}

func textTest(left, right term, test func(a, b []byte) bool) term {
	return onTexts(left, right, logical, func(_ *Frame, a, b []byte) batcher.Value { return batcher.BooleanValue(test(a, b)) })
}

func (c *compiler) matches(left term, right ast.Node) term {
	literal, ok := right.(*ast.StringNode)
	if !ok {
		return c.fail("matches needs a pattern in quotes")
	}
	pattern, err := regexp.Compile(literal.Value)
	if err != nil {
		return c.fail("%w", err)
	}
	return textTest(left, c.compile(right), func(text, _ []byte) bool { return pattern.Match(text) })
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

// blankTest is == with nil or "", which is never NULL itself. An empty cell equals both.
func (c *compiler) blankTest(operand term, other ast.Node) (_ term, ok bool) {
	_, isNil := other.(*ast.NilNode)
	if text, isText := other.(*ast.StringNode); !isNil && (!isText || text.Value != "") {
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
				test = comparison(besideDate(item, element), c.compile(element), "==")
			}
			found = connective(found, test, 1)
		}
		return found
	case *ast.BinaryNode:
		if n.Operator == ".." {
			return connective(comparison(besideDate(item, n.Left), c.compile(n.Left), ">="), comparison(besideDate(item, n.Right), c.compile(n.Right), "<="), 0)
		}
	}
	return inJSON(item, c.compile(list))
}

// orders says whether each comparison holds for less, equal and greater.
var orders = map[string][3]bool{"<": {0: true}, "<=": {true, true}, "==": {1: true}, ">=": {1: true, 2: true}, ">": {2: true}}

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
			a, b := f.truth(&left), f.truth(&right)
			if a.Kind == batcher.Null || b.Kind == batcher.Null {
				return null
			}
			return verdict(int(a.Bits) - int(b.Bits))
		}}
	case left.class == textual || right.class == textual:
		return onTexts(left, right, logical, func(_ *Frame, a, b []byte) batcher.Value { return verdict(bytes.Compare(a, b)) })
	}
	// Nothing in the expression says what two columns hold, so their values do.
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a, b := left.eval(f), right.eval(f)
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		first, second := looksNumeric(a), looksNumeric(b)
		if first && second || op != "==" && (first || second) {
			if a, b = f.asNumber(&left, a), f.asNumber(&right, b); a.Kind == batcher.Null || b.Kind == batcher.Null {
				return null
			}
			return verdict(compare(a, b))
		}
		return verdict(bytes.Compare(f.asText(a).Data(), f.asText(b).Data()))
	}}
}
