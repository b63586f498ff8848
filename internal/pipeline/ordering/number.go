package ordering

import (
	"bytes"
	"math"
	"strconv"

	"github.com/loader/loader/batcher"
)

// A number starts with 8 bytes: twice its floor, plus 1 if digits follow, with the sign bit
// flipped. Most numbers need no more. The first three values here are reserved for what that cannot hold.
const (
	blank        = 0
	hugeNegative = 1
	hugePositive = math.MaxUint64
	floorDigits  = 18 // a number with a longer whole part is huge
)

func integerKey(n int64) uint64 { return uint64(2*n) ^ signBit }

func (k *Keyer) appendNumber(dst []byte, v batcher.Value) ([]byte, error) {
	if !k.rules.HasValue(v) {
		return be.AppendUint64(dst, blank), nil
	}
	if n, scale, ok := k.numbers.Digits(v); ok && scale == 0 {
		return be.AppendUint64(dst, integerKey(n)), nil
	}

	k.scratch = k.scratch[:0]
	number, err := k.numbers.Convert(v, &k.scratch)
	if err != nil || number.Missing() {
		return be.AppendUint64(dst, blank), err
	}
	return appendDecimal(dst, number.Data()), nil
}

// appendDecimal appends the key of a number that is written as digits, with an optional minus sign and point.
func appendDecimal(dst, text []byte) []byte {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	fraction = bytes.TrimRight(fraction, "0")
	n, _ := strconv.ParseInt(string(whole), 10, 64) // it fails only for a huge number, which does not use n
	huge := len(whole) > floorDigits

	switch {
	case huge && negative:
		dst = be.AppendUint64(dst, hugeNegative)
	case huge:
		dst = be.AppendUint64(dst, hugePositive)
	case len(fraction) == 0 && negative:
		return be.AppendUint64(dst, integerKey(-n))
	case len(fraction) == 0:
		return be.AppendUint64(dst, integerKey(n))
	case negative:
		dst = be.AppendUint64(dst, integerKey(-n)-1)
	default:
		dst = be.AppendUint64(dst, integerKey(n)+1)
	}

	start := len(dst)
	if huge {
		dst = be.AppendUint16(dst, uint16(len(whole)))
		dst = append(dst, whole...)
	}
	dst = append(dst, fraction...)
	dst = append(dst, 0)
	if negative {
		invert(dst[start:])
	}
	return dst
}
