package types

import (
	"bytes"
	"cmp"

	"github.com/loader/loader/batcher"
)

// Compare orders two values that were converted to t and are not missing.
func Compare(t batcher.Type, a, b batcher.Value) int {
	switch {
	case a.Kind == batcher.Float:
		return cmp.Compare(a.Float(), b.Float())
	case a.Kind >= batcher.Integer:
		return cmp.Compare(a.Int(), b.Int())
	case t == batcher.TypeDecimal:
		return comparePlain(trimZeros(a.Data()), trimZeros(b.Data()))
	case t == batcher.TypeTimestamp || t == batcher.TypeTimestampTZ:
		first, _ := readMoment(a.Data(), DateFormat{})
		second, _ := readMoment(b.Data(), DateFormat{})
		return first.time().Compare(second.time())
	default:
		return bytes.Compare(a.Data(), b.Data())
	}
}

// comparePlain orders plain numbers that have no needless zeros.
func comparePlain(a, b []byte) int {
	switch {
	case a[0] == '-' && b[0] == '-':
		return comparePlain(b[1:], a[1:])
	case a[0] == '-' || b[0] == '-':
		return cmp.Compare(a[0], b[0]) // a minus sorts before any digit
	default:
		return cmp.Or(cmp.Compare(countDigits(a), countDigits(b)), bytes.Compare(a, b))
	}
}
