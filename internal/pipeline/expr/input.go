package expr

import (
	"math"
	"strconv"

	"github.com/loader/loader/batcher"
)

// Input returns a value of a table's column of this type as one of a frame's Inputs.
func Input(t batcher.Type, v batcher.Value) batcher.Value {
	switch {
	case v.Kind == batcher.Absent:
		return null
	case v.Kind == batcher.Integer && t == batcher.TypeBoolean:
		return batcher.BooleanValue(v.Int() != 0)
	case v.Kind == batcher.Integer && v.Int() > -maxSmall && v.Int() < maxSmall:
		return small(v.Int(), 0)
	case v.Kind == batcher.Float:
		return floatInput(v.Float())
	case v.Kind == batcher.Integer:
		return batcher.DataValue(batcher.Number, v.AppendText(nil))
	default:
		return v
	}
}

// floatInput returns the shortest decimal that gives a float. For prices and the like it need not print it.
func floatInput(f float64) batcher.Value {
	const quickPlaces = 4
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return batcher.TextValue(strconv.FormatFloat(f, 'g', -1, 64))
	}
	for scale := range quickPlaces + 1 {
		power := float64(powersOfTen[scale])
		if digits := math.Round(f * power); digits/power == f && math.Abs(digits) < math.Pow10(quotientDigits) {
			return small(int64(digits), scale)
		}
	}
	return batcher.DataValue(batcher.Number, strconv.AppendFloat(nil, f, 'f', -1, 64))
}
