package expr

import (
	"bytes"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// join is + with text on either side. It fails on a row for which a sum may have been meant.
func join(left, right term) term {
	mayBeSum := sumTest(left, right)
	t := textOperation(left, right, textual, func(f *Frame, a, b []byte) batcher.Value {
		x := batcher.DataValue(batcher.Text, a)
		y := batcher.DataValue(batcher.Text, b)
		if mayBeSum != nil && mayBeSum(x, y) {
			const remedy = "write float(x) for a number, date(x) for a date, or string(x) to join text"
			return f.fail("%q and %q could be added or joined (%s)", types.Excerpt(x), types.Excerpt(y), remedy)
		}
		return f.fromScratch(batcher.Text, append(append(f.scratch, a...), b...))
	})
	t.meantAsText = left.meantAsText || right.meantAsText
	return t
}

// sumTest returns the test of whether two values that are to be joined look like the sides of a sum.
// It returns nil if the expression leaves no doubt.
func sumTest(left, right term) func(a, b batcher.Value) bool {
	switch {
	case left.class == temporal:
		// Digits would run into those of the date, as in date(d) + "30".
		return func(_, b batcher.Value) bool { return b.Len() > 0 && isDigit(b.Data()[0]) }
	case left.meantAsText || right.meantAsText:
		return nil
	case left.class == textual && right.class == textual:
		// Whole numbers are often the parts of a code, as in d[:4] + d[5:7].
		return func(a, b batcher.Value) bool {
			return canBeAdded(a, b) && (!looksNumeric(a) || hasFraction(a) || hasFraction(b))
		}
	default:
		return canBeAdded
	}
}

func canBeAdded(a, b batcher.Value) bool {
	if looksNumeric(b) {
		return looksNumeric(a) || looksLikeDate(a)
	}
	return looksNumeric(a) && looksLikeDate(b)
}

func hasFraction(number batcher.Value) bool { return bytes.ContainsAny(number.Data(), ".,") }
