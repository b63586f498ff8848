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
	return arithmetic(zero, operand, arithmeticOperators[n.Operator], nil)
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

var textTests = map[string]func(text, part []byte) bool{
	"contains":   bytes.Contains,
	"startsWith": bytes.HasPrefix,
	"endsWith":   bytes.HasSuffix,
}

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
		return and(left, right)
	case op == "or" || op == "||":
		return or(left, right)
	case op == "??":
		return coalesce(left, right)
	case op == "+" && (left.class == textual || right.class == textual):
		return join(left, right)
	case textTests[op] != nil:
		return textTest(left, right, textTests[op])
	case arithmeticOperators[op] != nil:
		return calculate(left, right, op)
	case orders[op] != outcomes{}:
		return comparison(left, right, op)
	default:
		return c.fail("%s can only follow in", n)
	}
}

func coalesce(left, right term) term {
	meantAsText := left.meantAsText && right.meantAsText
	return term{class: either(left, right), meantAsText: meantAsText, eval: func(f *Frame) batcher.Value {
		if v := left.eval(f); v.Kind != batcher.Null {
			return v
		}
		return right.eval(f)
	}}
}

func and(left, right term) term { return connective(left, right, 0) }

func or(left, right term) term { return connective(left, right, 1) }

// connective has SQL's three-valued logic: if one side has the deciding value, 0 for false
// or 1 for true, that is the result even if the other side is NULL.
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

func textOperation(left, right term, class class, apply func(f *Frame, a, b []byte) batcher.Value) term {
	return term{class: class, eval: func(f *Frame) batcher.Value {
		a := f.text(&left)
		b := f.text(&right)
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		return apply(f, a.Data(), b.Data())
	}}
}

func textTest(left, right term, test func(a, b []byte) bool) term {
	return textOperation(left, right, logical, func(_ *Frame, a, b []byte) batcher.Value {
		return batcher.BooleanValue(test(a, b))
	})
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
