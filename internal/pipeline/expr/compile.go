package expr

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

type compiler struct {
	source                  []rune
	options                 Options
	names                   []string
	readsClock, readsMember bool
	variables               map[string]term
	err                     error // the first error; compiling goes on after it, with empty terms
}

func (c *compiler) fail(format string, args ...any) term {
	if c.err == nil {
		c.err = fmt.Errorf(format, args...)
	}
	return term{}
}

func constant(v batcher.Value, class class) term {
	t := term{eval: func(*Frame) batcher.Value { return v }, class: class}
	if isSmall(v) {
		t.number = v
	}
	return t
}

var isoDate = regexp.MustCompile(`^\d{4}-(0[1-9]|1[0-2])-[0-3]\d($|[T ]\d)`)

// quoted compiles text in quotes, which is a date if it is written as ISO 8601 has it.
func quoted(text string) term {
	if isoDate.MatchString(text) {
		return constant(batcher.DataValue(dateKind, []byte(text)), temporal)
	}
	t := constant(batcher.TextValue(text), textual)
	t.literal = text
	t.meantAsText = true
	return t
}

func (c *compiler) compile(node ast.Node) term {
	switch n := node.(type) {
	case *ast.NilNode:
		return constant(null, unknown)
	case *ast.BoolNode:
		return constant(batcher.BooleanValue(n.Value), logical)
	case *ast.StringNode:
		return quoted(n.Value)
	case *ast.IntegerNode:
		if text := unquoted.FindString(string(c.source[n.Location().From:])); text != "" {
			return c.fail("%s would be read as a number (put it in quotes, and in YAML put those in single quotes)", text)
		}
		return constant(fromDecimal(decimal.NewFromInt(int64(n.Value))), numeric)
	case *ast.FloatNode:
		return c.fraction(n)
	case *ast.IdentifierNode:
		if variable, ok := c.variables[n.Value]; ok {
			return variable
		}
		return c.column(n.Value)
	case *ast.UnaryNode:
		return c.unary(n)
	case *ast.BinaryNode:
		return c.binary(n)
	case *ast.ConditionalNode:
		return conditional(c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.VariableDeclaratorNode:
		outer := maps.Clone(c.variables)
		defer func() { c.variables = outer }()
		c.variables[n.Name] = c.compile(n.Value)
		return c.compile(n.Expr)
	case *ast.ChainNode:
		return c.compile(n.Node)
	case *ast.MemberNode:
		return c.member(n)
	case *ast.SliceNode:
		return c.slice(n)
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		return c.call(n.Callee.String(), n.Arguments)
	default:
		return c.fail("%s cannot be used here", node)
	}
}

// unquoted matches a date or a code that lacks its quotes, and so would be a subtraction or lose its leading zeros.
var unquoted = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|0\d+)`)

// fraction reads a literal from the source, since the parser has rounded it to a float.
func (c *compiler) fraction(n *ast.FloatNode) term {
	text := strings.ReplaceAll(string(c.source[n.Location().From:n.Location().To]), "_", "")
	d, err := decimal.NewFromString(text)
	if err != nil || d.Exponent() < -maxDigits {
		return c.fail("%s is not a number", strconv.Quote(text))
	}
	return constant(fromDecimal(d), numeric)
}

func (c *compiler) column(name string) term {
	if !slices.Contains(c.names, name) {
		c.names = append(c.names, name)
	}
	i := slices.Index(c.names, name)
	return term{name: name, column: i, eval: func(f *Frame) batcher.Value {
		v := f.read(i)
		if types.IsRefusal(v) {
			return f.fail("column %s: %w", name, types.Reason(v))
		}
		if f.Rules.HasValue(v) {
			f.origin.exact = f.origin.exact || v.Kind != batcher.Cell
			return v
		}
		f.absent = f.absent || v.Kind == batcher.Absent
		return null
	}}
}

// either returns the class of a value that may come from a or from b.
func either(a, b term) class {
	if a.class == unknown || a.class == b.class {
		return b.class
	}
	if b.class == unknown {
		return a.class
	}
	return unknown
}

func conditional(condition, then, otherwise term) term {
	meantAsText := then.meantAsText && otherwise.meantAsText
	return term{class: either(then, otherwise), meantAsText: meantAsText, eval: func(f *Frame) batcher.Value {
		if f.truth(&condition).Bits == 1 {
			return then.eval(f)
		}
		return otherwise.eval(f)
	}}
}
