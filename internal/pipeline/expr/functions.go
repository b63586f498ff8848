package expr

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/expr-lang/expr/ast"
	"github.com/shopspring/decimal"
	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

type function struct {
	least, most int // arguments
	build       func(args []term) term
}

var functions = map[string]function{
	"abs":   onDecimal(decimal.Decimal.Abs),
	"ceil":  onDecimal(decimal.Decimal.Ceil),
	"floor": onDecimal(decimal.Decimal.Floor),
	"int":   onDecimal(func(d decimal.Decimal) decimal.Decimal { return d.Truncate(0) }),
	"float": {1, 1, func(args []term) term { return arithmetic(args[0], zero, sum(1)) }},
	"round": {1, 2, func(args []term) term { return arithmetic(args[0], append(args, zero)[1], round) }},
	"min":   extreme(-1),
	"max":   extreme(1),

	"string":     {1, 1, asString},
	"upper":      recase('a', bytes.ToUpper),
	"lower":      recase('A', bytes.ToLower),
	"trim":       {1, 2, trim},
	"trimPrefix": onTextPair(bytes.TrimPrefix),
	"trimSuffix": onTextPair(bytes.TrimSuffix),
	"hasPrefix":  {2, 2, func(args []term) term { return textTest(args[0], args[1], bytes.HasPrefix) }},
	"hasSuffix":  {2, 2, func(args []term) term { return textTest(args[0], args[1], bytes.HasSuffix) }},
	"indexOf":    {2, 2, func(args []term) term { return onTexts(args[0], args[1], numeric, indexOf) }},
	"split":      {2, 2, func(args []term) term { return onTexts(args[0], args[1], unknown, split) }},
	"replace":    {3, 3, replace},
	"len":        {1, 1, length},
	"date":       {1, 1, date},
}

var zero = constant(small(0, 0), numeric)

func (c *compiler) call(name string, arguments []ast.Node) term {
	fn, ok := functions[name]
	if own := c.funcs[name]; own != nil {
		fn, ok = goFunction(name, own), true
	}
	if !ok {
		return c.fail("there is no function %s (the functions are %s)", name, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	if len(arguments) < fn.least || len(arguments) > fn.most {
		return c.fail("%s cannot take %d arguments", name, len(arguments))
	}
	args := make([]term, len(arguments))
	for i, argument := range arguments {
		args[i] = c.compile(argument)
	}
	return fn.build(args)
}

// goFunction gives a cell, which the operator that takes it reads as it needs.
func goFunction(name string, call func(...string) (string, error)) function {
	return function{0, math.MaxInt, func(args []term) term {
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
			return f.made(batcher.Cell, append(f.scratch, result...))
		}}
	}}
}

func onDecimal(apply func(decimal.Decimal) decimal.Decimal) function {
	return function{1, 1, func(args []term) term {
		return arithmetic(args[0], zero, func(_ *Frame, v, _ batcher.Value) batcher.Value { return fromDecimal(apply(toDecimal(v))) })
	}}
}

func extreme(order int) function {
	return function{2, 100, func(args []term) term {
		best := args[0]
		for _, next := range args[1:] {
			best = arithmetic(best, next, func(_ *Frame, a, b batcher.Value) batcher.Value {
				if compare(b, a) == order {
					return b
				}
				return a
			})
		}
		return best
	}}
}

// recase flips the letters from first on in ASCII text, without allocating, and leaves other text to general.
func recase(first byte, general func([]byte) []byte) function {
	var flipped [256]byte
	for c := range flipped {
		if flipped[c] = byte(c); byte(c)-first < 26 {
			flipped[c] ^= 'a' - 'A'
		}
	}
	return function{1, 1, func(args []term) term {
		return term{class: textual, eval: func(f *Frame) batcher.Value {
			v := f.text(&args[0])
			if v.Kind == batcher.Null {
				return v
			}
			out, seen := f.made(batcher.Text, append(f.scratch, v.Data()...)), byte(0)
			text := out.Data()
			for i, c := range text {
				text[i], seen = flipped[c], seen|c
			}
			if seen >= utf8.RuneSelf {
				return batcher.DataValue(batcher.Text, general(text))
			}
			return out
		}}
	}}
}

func onText(apply func([]byte) []byte) function {
	return function{1, 1, func(args []term) term {
		return term{class: textual, eval: func(f *Frame) batcher.Value {
			v := f.text(&args[0])
			return batcher.DataValue(v.Kind, apply(v.Data()))
		}}
	}}
}

func asString(args []term) term {
	return term{class: textual, eval: func(f *Frame) batcher.Value {
		f.exact = true
		return f.text(&args[0])
	}}
}

func onTextPair(apply func(a, b []byte) []byte) function {
	return function{2, 2, func(args []term) term {
		return onTexts(args[0], args[1], textual, func(_ *Frame, a, b []byte) batcher.Value { return batcher.DataValue(batcher.Text, apply(a, b)) })
	}}
}

func trim(args []term) term {
	if len(args) == 1 {
		return onText(bytes.TrimSpace).build(args)
	}
	return onTextPair(func(text, chars []byte) []byte { return bytes.Trim(text, string(chars)) }).build(args)
}

func indexOf(_ *Frame, text, part []byte) batcher.Value {
	at := bytes.Index(text, part)
	if at > 0 {
		at = utf8.RuneCount(text[:at])
	}
	return small(int64(at), 0)
}

func split(_ *Frame, text, separator []byte) batcher.Value {
	var array bytes.Buffer
	encoder := json.NewEncoder(&array)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(strings.Split(string(text), string(separator))) // strings cannot fail
	return batcher.DataValue(batcher.JSON, bytes.TrimSpace(array.Bytes()))
}

// maxText is the most bytes that replace may make, which keeps a row within what it can address.
const maxText = 256 << 20

func replace(args []term) term {
	return onTexts(args[0], args[1], textual, func(f *Frame, text, old []byte) batcher.Value {
		with := f.text(&args[2])
		if with.Len() > len(old) && bytes.Count(text, old)*with.Len() > maxText {
			return f.fail("the result is too long")
		}
		return batcher.DataValue(with.Kind, bytes.ReplaceAll(text, old, with.Data()))
	})
}

func length(args []term) term {
	return term{class: numeric, eval: func(f *Frame) batcher.Value {
		switch v := args[0].eval(f); v.Kind {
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

var booleanColumn = batcher.Column{Type: batcher.TypeBoolean}

// date gives ISO text, which compares in the order of time.
func date(args []term) term {
	return term{class: textual, eval: func(f *Frame) batcher.Value { return f.asDate(&args[0], f.text(&args[0])) }}
}

func (f *Frame) asDate(t *term, v batcher.Value) batcher.Value {
	if v.Kind == batcher.Null {
		return v
	}
	c := types.Converter{Column: batcher.Column{Type: batcher.TypeDate}, Spelling: types.Spelling{Dates: f.Rules.Dates}, Declared: true}
	converted, err := c.Convert(v, &f.scratch)
	if err != nil {
		return f.misfit(t, v, err)
	}
	return converted
}
