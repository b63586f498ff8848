package expr

import (
	"bytes"
	"regexp"

	"github.com/expr-lang/expr/ast"

	"github.com/loader/loader/batcher"
)

// outcomes says whether a comparison holds for less, equal and greater.
type outcomes [3]bool

var orders = map[string]outcomes{
	"<":  {true, false, false},
	"<=": {true, true, false},
	"==": {false, true, false},
	">=": {false, true, true},
	">":  {false, false, true},
}

func (o outcomes) of(order int) batcher.Value { return batcher.BooleanValue(o[order+1]) }

func comparison(left, right term, op string) term {
	holds := orders[op]
	has := func(c class) bool { return left.class == c || right.class == c }
	switch {
	case has(temporal) && !isNoDay(left) && !isNoDay(right):
		return dateComparison(left, right, holds)
	case has(numeric):
		return numberComparison(left, right, holds)
	case has(logical):
		return truthComparison(left, right, holds)
	case left.meantAsText || right.meantAsText || has(textual) && op == "==":
		return textOperation(left, right, logical, func(_ *Frame, a, b []byte) batcher.Value {
			return holds.of(bytes.Compare(a, b))
		})
	default:
		return valueComparison(left, right, holds, op != "==" && !has(textual))
	}
}

var yearMonthOrWord = regexp.MustCompile(`^(\d{4}(-\d\d)?|\D+)$`)

// isNoDay reports whether a term is quoted text that names no day, such as "2024-03", which a date meets as text.
func isNoDay(t term) bool { return yearMonthOrWord.MatchString(t.literal) }

// dateComparison reads both sides as dates. As text, 25/03/2025 would come after any ISO date of this century.
func dateComparison(left, right term, holds outcomes) term {
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a := f.asDate(&left, left.eval(f))
		b := f.asDate(&right, right.eval(f))
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		return holds.of(compareDates(a.Data(), b.Data()))
	}}
}

func numberComparison(left, right term, holds outcomes) term {
	onNumbers := func(_ *Frame, a, b batcher.Value) batcher.Value { return holds.of(compare(a, b)) }
	onDates := func(f *Frame, a, b batcher.Value) batcher.Value { return holds.of(f.compareWithDate(a, b)) }
	t := arithmetic(left, right, onNumbers, onDates)
	t.class = logical
	return t
}

func truthComparison(left, right term, holds outcomes) term {
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a := f.truth(&left)
		b := f.truth(&right)
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		return holds.of(int(a.Bits) - int(b.Bits))
	}}
}

// valueComparison is for an expression that does not say what its sides hold, so that each row's values decide.
// If it is strict, a number or a date on one side needs another on the other side. If not, they meet as text.
func valueComparison(left, right term, holds outcomes, strict bool) term {
	decides := func(a, b bool) bool { return a && b || strict && (a || b) }
	return term{class: logical, eval: func(f *Frame) batcher.Value {
		a := left.eval(f)
		b := right.eval(f)
		switch {
		case a.Kind == batcher.Null || b.Kind == batcher.Null:
			return null
		case decides(looksLikeDate(a), looksLikeDate(b)):
			if holds == orders["=="] {
				return batcher.BooleanValue(f.sameDate(a, b))
			}
			a = f.asDate(&left, a)
			b = f.asDate(&right, b)
		case decides(looksNumeric(a), looksNumeric(b)):
			a = f.asNumber(&left, a)
			b = f.asNumber(&right, b)
		default:
			return holds.of(bytes.Compare(f.asText(a).Data(), f.asText(b).Data()))
		}

		switch {
		case a.Kind == batcher.Null || b.Kind == batcher.Null:
			return null
		case isDate(a) || isDate(b):
			return holds.of(f.compareWithDate(a, b))
		default:
			return holds.of(compare(a, b))
		}
	}}
}

// sameDate compares dates as text if their order of day and month is not known, which does for equality.
func (f *Frame) sameDate(a, b batcher.Value) bool {
	x, errA := f.readDate(a)
	y, errB := f.readDate(b)
	if errA != nil || errB != nil {
		return bytes.Equal(a.Data(), b.Data())
	}
	return compareDates(x.Data(), y.Data()) == 0
}

func (c *compiler) equal(left term, n *ast.BinaryNode) term {
	if test, ok := c.blankTest(left, n.Right); ok {
		return test
	}
	right := c.compile(n.Right)
	if test, ok := c.blankTest(right, n.Left); ok {
		return test
	}
	return comparison(left, right, "==")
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
				test = comparison(item, c.compile(element), "==")
			}
			found = or(found, test)
		}
		return found
	case *ast.BinaryNode:
		if n.Operator == ".." {
			atLeast := comparison(item, c.compile(n.Left), ">=")
			atMost := comparison(item, c.compile(n.Right), "<=")
			return and(atLeast, atMost)
		}
	}
	return inJSON(item, c.compile(list))
}
