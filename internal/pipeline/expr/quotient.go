package expr

import (
	"math/bits"

	"github.com/loader/loader/batcher"
)

// divideSmall is divideLong with no allocation. It reports false unless both numbers and their quotient are small.
func divideSmall(a, b batcher.Value) (quotient batcher.Value, isExact, ok bool) {
	if !isSmall(a) || !isSmall(b) || a.Bits == 0 || b.Bits == 0 {
		return batcher.Value{}, false, false
	}
	x := uint64(max(a.Int(), -a.Int()))
	y := uint64(max(b.Int(), -b.Int()))

	// The dividend is shifted so that the quotient has one or two digits more than are kept.
	shift := quotientDigits + 1 + countDigits(y) - countDigits(x)
	if shift < 0 {
		return batcher.Value{}, false, false
	}
	first := min(shift, maxScale-countDigits(x))
	if shift-first > maxScale {
		return batcher.Value{}, false, false
	}
	high, low := bits.Mul64(x*uint64(powersOfTen[first]), uint64(powersOfTen[shift-first]))
	digits, rest := bits.Div64(high, low, y)
	scale := shift + scaleOf(a) - scaleOf(b)

	if rest != 0 {
		if x%withoutFactorsOfTen(y) == 0 { // The quotient ends, but after more places.
			return batcher.Value{}, false, false
		}
		extra := countDigits(digits) - quotientDigits
		unit := uint64(powersOfTen[extra])
		digits = (digits + unit/2) / unit
		scale -= extra
	}
	for scale > 0 && digits%10 == 0 {
		digits /= 10
		scale--
	}
	signed := int64(digits)
	if (a.Int() < 0) != (b.Int() < 0) {
		signed = -signed
	}
	return small(signed, scale), rest == 0, scale >= 0 && scale <= maxScale
}

// countDigits takes a number above 0 and below maxSmall.
func countDigits(n uint64) int {
	digits := bits.Len64(n) * 3 / 10 // This is right, or one too few.
	if n >= uint64(powersOfTen[digits]) {
		digits++
	}
	return digits
}

// withoutFactorsOfTen divides a number above 0 by 2 and by 5 for as long as it can.
func withoutFactorsOfTen(n uint64) uint64 {
	n >>= bits.TrailingZeros64(n)
	for n%5 == 0 {
		n /= 5
	}
	return n
}
