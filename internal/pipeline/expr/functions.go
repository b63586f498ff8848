package expr

import (
	"bytes"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
)

// function is something that an expression can call. Build compiles a call with a valid number of arguments.
type function struct {
	minArgs, maxArgs int
	build            func(args []term) term
}

// unaryFunction and binaryFunction make functions of exactly one argument, and of exactly two.
func unaryFunction(build func(a term) term) function {
	return function{minArgs: 1, maxArgs: 1, build: func(args []term) term { return build(args[0]) }}
}

func binaryFunction(build func(a, b term) term) function {
	return function{minArgs: 2, maxArgs: 2, build: func(args []term) term { return build(args[0], args[1]) }}
}

var functions = map[string]function{
	"abs":   unaryFunction(func(n term) term { return arithmetic(n, zero, absolute, nil) }),
	"ceil":  decimalFunction(decimal.Decimal.Ceil),
	"floor": decimalFunction(decimal.Decimal.Floor),
	"int":   decimalFunction(func(d decimal.Decimal) decimal.Decimal { return d.Truncate(0) }),
	"float": unaryFunction(func(n term) term { return arithmetic(n, zero, sum(1), nil) }),
	"round": {minArgs: 1, maxArgs: 2, build: roundToPlaces},
	"min":   extreme(-1),
	"max":   extreme(1),

	"string":     unaryFunction(asString),
	"upper":      changeCase('a', bytes.ToUpper),
	"lower":      changeCase('A', bytes.ToLower),
	"trim":       {minArgs: 1, maxArgs: 2, build: trim},
	"trimPrefix": textPairFunction(bytes.TrimPrefix),
	"trimSuffix": textPairFunction(bytes.TrimSuffix),
	"hasPrefix":  binaryFunction(func(a, b term) term { return textTest(a, b, bytes.HasPrefix) }),
	"hasSuffix":  binaryFunction(func(a, b term) term { return textTest(a, b, bytes.HasSuffix) }),
	"indexOf":    binaryFunction(func(a, b term) term { return textOperation(a, b, numeric, indexOf) }),
	"split":      binaryFunction(func(a, b term) term { return textOperation(a, b, unknown, split) }),
	"replace":    {minArgs: 3, maxArgs: 3, build: replace},
	"len":        unaryFunction(length),
	"date":       unaryFunction(date),
}

var zero = constant(small(0, 0), numeric)

func (c *compiler) call(name string, arguments []ast.Node) term {
	fn, ok := functions[name]
	if own := c.options.Funcs[name]; own != nil {
		fn = goFunction(name, own)
	} else if name == "now" {
		fn = function{build: c.now}
	} else if !ok {
		known := slices.Sorted(maps.Keys(functions))
		return c.fail("there is no function %s (the functions are %s)", name, strings.Join(known, ", "))
	}
	if len(arguments) < fn.minArgs || len(arguments) > fn.maxArgs {
		return c.fail("%s cannot take %d arguments", name, len(arguments))
	}

	args := make([]term, len(arguments))
	for i, argument := range arguments {
		args[i] = c.compile(argument)
	}
	return fn.build(args)
}

func (c *compiler) now([]term) term {
	if c.options.Now.IsZero() {
		return c.fail("now() would change every row in every run (--touch COLUMN gives the time to the rows that change)")
	}
	c.readsClock = true
	return quoted(c.options.Now.UTC().Format(time.RFC3339Nano))
}

// goFunction wraps one of a program's own functions. Its result is a cell, so that an operator can read it as any type.
func goFunction(name string, call func(...string) (string, error)) function {
	return function{minArgs: 0, maxArgs: math.MaxInt, build: func(args []term) term {
		return term{eval: func(f *Frame) batcher.Value {
			texts := make([]string, len(args))
			for i := range args {
				texts[i] = f.text(&args[i]).String()
			}
			result, err := call(texts...)
			switch {
			case err != nil:
				return f.fail("%s: %w", name, err)
			case !utf8.ValidString(result):
				return f.fail("%s: the result is not valid UTF-8", name)
			case result == "":
				return null
			}
			return f.fromScratch(batcher.Cell, append(f.scratch, result...))
		}}
	}}
}

func decimalFunction(apply func(decimal.Decimal) decimal.Decimal) function {
	return unaryFunction(func(n term) term {
		return arithmetic(n, zero, func(_ *Frame, v, _ batcher.Value) batcher.Value {
			return fromDecimal(apply(toDecimal(v)))
		}, nil)
	})
}

func absolute(_ *Frame, v, _ batcher.Value) batcher.Value {
	if isSmall(v) {
		return small(max(v.Int(), -v.Int()), scaleOf(v))
	}
	return fromDecimal(toDecimal(v).Abs())
}

func roundToPlaces(args []term) term {
	places := zero
	if len(args) == 2 {
		places = args[1]
	}
	return arithmetic(args[0], places, round, nil)
}

// extreme is min for an order of -1, and max for 1.
func extreme(order int) function {
	ofNumbers := func(_ *Frame, a, b batcher.Value) batcher.Value {
		if compare(b, a) == order {
			return b
		}
		return a
	}
	ofDates := func(f *Frame, a, b batcher.Value) batcher.Value {
		if f.compareWithDate(b, a) == order {
			return b
		}
		return a
	}
	return function{minArgs: 2, maxArgs: 100, build: func(args []term) term {
		best := args[0]
		for _, next := range args[1:] {
			best = arithmetic(best, next, ofNumbers, ofDates)
		}
		return best
	}}
}

func length(arg term) term {
	return term{class: numeric, eval: func(f *Frame) batcher.Value {
		switch v := arg.eval(f); v.Kind {
		case batcher.Null:
			return v
		case batcher.JSON:
			var n int64
			gjson.ParseBytes(v.Data()).ForEach(func(_, _ gjson.Result) bool {
				n++
				return true
			})
			return small(n, 0)
		default:
			return small(int64(utf8.RuneCount(f.asText(v).Data())), 0)
		}
	}}
}
