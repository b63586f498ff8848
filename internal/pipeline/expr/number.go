package expr

import (
	"cmp"
	"math"
	"math/bits"
	"regexp"

	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// While it is computed, a number of up to 18 digits is a Value whose Bits are those
// digits and whose Kind is firstScale plus its decimal places. A longer one is a Number.
const (
	firstScale = 32
	maxScale   = 18
	maxSmall   = 1e18
	// maxDigits stops a power or a chain of products from growing without end.
	maxDigits = 1000
	// quotientDigits is the most that SQLite's floats are sure to keep.
	quotientDigits = 15
)

func small(digits int64, scale int) batcher.Value {
	return batcher.Value{Kind: batcher.Kind(firstScale + scale), Bits: uint64(digits)}
}

func isSmall(v batcher.Value) bool { return v.Kind >= firstScale }

func scaleOf(v batcher.Value) int { return int(v.Kind) - firstScale }

func toDecimal(v batcher.Value) decimal.Decimal {
	if isSmall(v) {
		return decimal.New(v.Int(), int32(-scaleOf(v)))
	}
	return decimal.RequireFromString(v.String())
}

func fromDecimal(d decimal.Decimal) batcher.Value {
	text := []byte(d.StringFixed(max(-d.Exponent(), 0)))
	if digits, scale, ok := types.Digits(text); ok {
		return small(digits, scale)
	}
	return batcher.DataValue(batcher.Number, text)
}

// spelt turns a number that is being computed into one that a row can hold.
func (f *Frame) spelt(v batcher.Value) batcher.Value {
	if !isSmall(v) {
		return v
	}
	return f.spell(v.Int(), scaleOf(v))
}

// spell writes from the last digit back, so that every division is by a constant.
func (f *Frame) spell(digits int64, scale int) batcher.Value {
	const most = maxScale + len("-0.")
	text, at, rest := f.made(batcher.Number, append(f.scratch, make([]byte, most)...)).Data(), most, uint64(max(digits, -digits))
	for place := 0; rest > 0 || place <= scale; place++ {
		if place == scale && scale > 0 {
			at--
			text[at] = '.'
		}
		at--
		text[at], rest = '0'+byte(rest%10), rest/10
	}
	if digits < 0 {
		at--
		text[at] = '-'
	}
	return batcher.DataValue(batcher.Number, text[at:])
}

var powers = func() (p [maxScale + 1]int64) {
	for i := range p {
		p[i] = int64(math.Pow10(i))
	}
	return p
}()

// number evaluates a term to a number or NULL. A column of plain numbers takes a short way.
func (f *Frame) number(t *term) batcher.Value {
	if t.name != "" && len(f.Places[t.column]) == 1 && len(f.Rules.Nulls) == 0 {
		v := f.row.Value(f.Places[t.column][0])
		if digits, scale, ok := f.Numbers.Digits(v); ok {
			f.exact = f.exact || v.Kind != batcher.Cell
			return small(digits, scale)
		}
	}
	v := t.eval(f)
	if isSmall(v) {
		return v
	}
	return f.asNumber(t, v)
}

// asNumber reads the value of a term as a number or NULL.
func (f *Frame) asNumber(t *term, v batcher.Value) batcher.Value {
	if isSmall(v) || v.Kind == batcher.Null {
		return v
	}
	if digits, scale, ok := f.Numbers.Digits(v); ok {
		return small(digits, scale)
	}
	converted, err := f.Numbers.Convert(v, &f.scratch)
	if err != nil {
		return f.misfit(t, v, err)
	}
	return converted
}

var numberLike = regexp.MustCompile(`^ *-?(0|[1-9][0-9]*)([.,][0-9]+)* *$`)

func looksNumeric(v batcher.Value) bool {
	_, _, plain := types.Digits(v.Data())
	return plain || isSmall(v) || v.Kind == batcher.Number || numberLike.Match(v.Data())
}

type operation func(f *Frame, a, b batcher.Value) batcher.Value

func arithmetic(left, right term, apply operation) term {
	return term{class: numeric, eval: func(f *Frame) batcher.Value {
		a, b := f.number(&left), right.number
		if !isSmall(b) {
			b = f.number(&right)
		}
		if a.Kind == batcher.Null || b.Kind == batcher.Null {
			return null
		}
		return apply(f, a, b)
	}}
}

// product multiplies digits, unless the result would have more than 18.
func product(a, b int64) (int64, bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	return a * b, high == 0 && low < maxSmall
}

// aligned returns the digits of two small numbers at one scale.
func aligned(a, b batcher.Value) (x, y int64, scale int, ok bool) {
	if !isSmall(a) || !isSmall(b) {
		return 0, 0, 0, false
	}
	scale = max(scaleOf(a), scaleOf(b))
	x, first := product(a.Int(), powers[scale-scaleOf(a)])
	y, second := product(b.Int(), powers[scale-scaleOf(b)])
	return x, y, scale, first && second
}

func compare(a, b batcher.Value) int {
	if a.Kind == b.Kind && isSmall(a) {
		return cmp.Compare(a.Int(), b.Int())
	}
	if x, y, _, ok := aligned(a, b); ok {
		return cmp.Compare(x, y)
	}
	return toDecimal(a).Cmp(toDecimal(b))
}

func sum(sign int64) operation {
	return func(_ *Frame, a, b batcher.Value) batcher.Value {
		if x, y, scale, ok := aligned(a, b); ok && max(x+sign*y, -x-sign*y) < maxSmall {
			return small(x+sign*y, scale)
		}
		return fromDecimal(toDecimal(a).Add(toDecimal(b).Mul(decimal.NewFromInt(sign))))
	}
}

func multiply(f *Frame, a, b batcher.Value) batcher.Value {
	if digits, ok := product(a.Int(), b.Int()); ok && isSmall(a) && isSmall(b) && scaleOf(a)+scaleOf(b) <= maxScale {
		return small(digits, scaleOf(a)+scaleOf(b))
	}
	if a.Len()+b.Len() > maxDigits {
		return f.fail("the result has more than %d digits", maxDigits)
	}
	return fromDecimal(toDecimal(a).Mul(toDecimal(b)))
}

// divide rounds only a quotient that has no end, and never into its whole part.
func divide(f *Frame, a, b batcher.Value) batcher.Value {
	x, y := toDecimal(a), toDecimal(b)
	if y.IsZero() {
		return f.fail("division by zero")
	}
	// A quotient that ends does so within log2 of the divisor's digits.
	q, rest := x.QuoRem(y, int32(2*quotientDigits+4*y.NumDigits())+max(y.Exponent()-x.Exponent(), 0))
	if !rest.IsZero() {
		f.inexact = true
		return significant(q)
	}
	return fromDecimal(decimal.RequireFromString(q.String()))
}

// significant keeps the digits of a quotient, or of what was computed from one, that mean something.
func significant(d decimal.Decimal) batcher.Value {
	if extra := int32(d.NumDigits()) - quotientDigits; extra > 0 {
		d = decimal.RequireFromString(d.Round(max(-d.Exponent()-extra, 0)).String())
	}
	return fromDecimal(d)
}

func remainder(f *Frame, a, b batcher.Value) batcher.Value {
	if x, y, scale, ok := aligned(a, b); ok && y != 0 {
		return small(x%y, scale)
	}
	if toDecimal(b).IsZero() {
		return f.fail("division by zero")
	}
	_, rest := toDecimal(a).QuoRem(toDecimal(b), 0)
	return fromDecimal(rest)
}

func power(f *Frame, a, b batcher.Value) batcher.Value {
	n, result := f.whole(b, maxDigits), small(1, 0)
	for i := 0; i < max(n, -n) && f.err == nil; i++ {
		result = multiply(f, result, a)
	}
	if n < 0 && f.err == nil {
		return divide(f, small(1, 0), result)
	}
	return result
}

// whole returns a number that must be a small whole one, such as a count of places.
func (f *Frame) whole(v batcher.Value, limit int64) int {
	if v.Kind == firstScale && v.Bits <= uint64(limit) {
		return int(v.Bits)
	}
	if scale := scaleOf(v); isSmall(v) && v.Int()%powers[scale] == 0 {
		if n := v.Int() / powers[scale]; max(n, -n) <= limit {
			return int(n)
		}
	}
	f.fail("%s is not a whole number of at most %d", f.spelt(v), limit)
	return 0
}

// round takes halves away from zero.
func round(f *Frame, v, places batcher.Value) batcher.Value {
	n := f.whole(places, maxDigits)
	if !isSmall(v) || n < 0 {
		return fromDecimal(toDecimal(v).Round(int32(n)))
	}
	if n >= scaleOf(v) {
		return v
	}
	unit := powers[scaleOf(v)-n]
	return small((v.Int()+int64(cmp.Compare(v.Int(), 0))*unit/2)/unit, n)
}

var arithmetics = map[string]operation{"+": sum(1), "-": sum(-1), "*": multiply, "/": divide, "%": remainder, "**": power, "^": power}
