package expr

import (
	"cmp"
	"math/bits"

	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
)

type operation func(f *Frame, a, b batcher.Value) batcher.Value

var arithmeticOperators = map[string]operation{
	"+":  sum(1),
	"-":  sum(-1),
	"*":  multiply,
	"/":  divide,
	"%":  remainder,
	"**": power,
	"^":  power,
}

// dateOperators are what the arithmetic operators do if either side is a date.
var dateOperators = map[string]operation{
	"+": addToDate,
	"-": subtractFromDate,
}

// arithmetic applies onNumbers, or onDates if either side is a date. If onDates is nil, a date is an error.
func arithmetic(left, right term, onNumbers, onDates operation) term {
	return term{class: numeric, eval: func(f *Frame) batcher.Value {
		a := f.number(&left)
		b := right.number
		if !isSmall(b) {
			b = f.number(&right)
		}
		switch {
		case isSmall(a) && isSmall(b):
			return onNumbers(f, a, b)
		case a.Kind == batcher.Null || b.Kind == batcher.Null:
			return null
		case !isDate(a) && !isDate(b):
			return onNumbers(f, a, b)
		case onDates != nil:
			return onDates(f, a, b)
		case isDate(a):
			return f.failValue(&left, a, errDateAsNumber)
		default:
			return f.failValue(&right, b, errDateAsNumber)
		}
	}}
}

// calculate compiles an arithmetic operator.
func calculate(left, right term, op string) term {
	t := arithmetic(left, right, arithmeticOperators[op], dateOperators[op])
	addsDays := op == "+" && (left.class == temporal || right.class == temporal)
	takesDays := op == "-" && left.class == temporal && isSmall(right.number)
	if addsDays || takesDays {
		t.class = temporal
	}
	return t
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
	x, xFits := product(a.Int(), powersOfTen[scale-scaleOf(a)])
	y, yFits := product(b.Int(), powersOfTen[scale-scaleOf(b)])
	return x, y, scale, xFits && yFits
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

// sum is addition for a sign of 1, and subtraction for -1.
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
	if quotient, isExact, ok := divideSmall(a, b); ok {
		f.inexact = f.inexact || !isExact
		return quotient
	}
	return divideLong(f, a, b)
}

func divideLong(f *Frame, a, b batcher.Value) batcher.Value {
	x := toDecimal(a)
	y := toDecimal(b)
	if y.IsZero() {
		return f.fail("division by zero")
	}

	// A quotient that ends does so within log2(divisor) places, which is under 4 for each of the divisor's digits.
	places := int32(2*quotientDigits+4*y.NumDigits()) + max(y.Exponent()-x.Exponent(), 0)
	q, rest := x.QuoRem(y, places)
	if !rest.IsZero() {
		f.inexact = true
		return significant(q)
	}
	return fromDecimal(decimal.RequireFromString(q.String()))
}

// significant rounds a quotient, or what was computed from one, to quotientDigits, but never into its whole part.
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
	exponent := f.whole(b, maxDigits)
	result := small(1, 0)
	if f.err != nil {
		return result
	}

	for range max(exponent, -exponent) {
		result = multiply(f, result, a)
		if f.err != nil {
			return result
		}
	}
	if exponent < 0 {
		return divide(f, small(1, 0), result)
	}
	return result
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
	unit := powersOfTen[scaleOf(v)-n]
	sign := int64(cmp.Compare(v.Int(), 0))
	return small((v.Int()+sign*unit/2)/unit, n)
}
