package expr

import (
	"math"
	"regexp"

	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// During evaluation, a number of up to 18 digits is small: a Value whose Bits are those digits and whose
// Kind is firstScale plus its decimal places. That needs no allocation. A longer one is a Number, in text.
const (
	firstScale = 32
	maxScale   = 18
	maxSmall   = 1e18
	// maxDigits stops a power or a chain of products from growing without end.
	maxDigits = 1000
	// quotientDigits is the most that a 64-bit float is sure to keep.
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

// storable turns a small number into a Number and a date into Text, which a row can hold.
// It returns any other value as it is.
func (f *Frame) storable(v batcher.Value) batcher.Value {
	if v.Kind < dateKind {
		return v
	}
	return f.format(v)
}

func (f *Frame) format(v batcher.Value) batcher.Value {
	if isDate(v) {
		return batcher.DataValue(batcher.Text, v.Data())
	}
	return f.formatSmall(v.Int(), scaleOf(v))
}

// formatSmall writes from the last digit back, so that every division is by a constant.
func (f *Frame) formatSmall(digits int64, scale int) batcher.Value {
	const maxLength = maxScale + len("-0.")
	text := f.fromScratch(batcher.Number, append(f.scratch, make([]byte, maxLength)...)).Data()

	at := maxLength
	rest := uint64(max(digits, -digits))
	for place := 0; rest > 0 || place <= scale; place++ {
		if place == scale && scale > 0 {
			at--
			text[at] = '.'
		}
		at--
		text[at] = '0' + byte(rest%10)
		rest /= 10
	}
	if digits < 0 {
		at--
		text[at] = '-'
	}
	return batcher.DataValue(batcher.Number, text[at:])
}

var powersOfTen = func() [maxScale + 1]int64 {
	var p [maxScale + 1]int64
	for i := range p {
		p[i] = int64(math.Pow10(i))
	}
	return p
}()

// number evaluates a term to a number, a date or NULL. A column of plain numbers takes a fast path.
func (f *Frame) number(t *term) batcher.Value {
	if t.name != "" && len(f.Rules.Nulls) == 0 {
		v := f.read(t.column)
		if digits, scale, ok := f.Numbers.Digits(v); ok {
			f.origin.exact = f.origin.exact || v.Kind != batcher.Cell
			return small(digits, scale)
		}
	}
	v := t.eval(f)
	if isSmall(v) {
		return v
	}
	return f.asNumber(t, v)
}

// asNumber reads the value of a term as a number, a date or NULL.
func (f *Frame) asNumber(t *term, v batcher.Value) batcher.Value {
	if isSmall(v) || isDate(v) || v.Kind == batcher.Null {
		return v
	}
	if digits, scale, ok := f.Numbers.Digits(v); ok {
		return small(digits, scale)
	}
	if startsWithISODate(v.Data()) {
		return f.asDate(t, v)
	}

	converted, err := f.Numbers.Convert(v, &f.scratch)
	switch {
	case err == nil:
		return converted
	case looksLikeDate(v):
		return f.asDate(t, v)
	default:
		return f.failValue(t, v, err)
	}
}

var numberLike = regexp.MustCompile(`^ *-?(0|[1-9][0-9]*)([.,][0-9]+)* *$`)

func looksNumeric(v batcher.Value) bool {
	if isSmall(v) || v.Kind == batcher.Number {
		return true
	}
	text := v.Data()
	if len(text) == 0 || text[0] > '9' {
		return false
	}
	_, _, plain := types.Digits(text)
	return plain || !startsWithISODate(text) && numberLike.Match(text)
}

// whole returns a number that must be a small whole one, such as a count of places.
func (f *Frame) whole(v batcher.Value, limit int64) int {
	if v.Kind == firstScale && v.Bits <= uint64(limit) {
		return int(v.Bits)
	}
	if scale := scaleOf(v); isSmall(v) && v.Int()%powersOfTen[scale] == 0 {
		if n := v.Int() / powersOfTen[scale]; max(n, -n) <= limit {
			return int(n)
		}
	}
	f.fail("%s is not a whole number of at most %d", f.storable(v), limit)
	return 0
}
