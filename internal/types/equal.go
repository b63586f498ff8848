package types

import (
	"bytes"
	"time"

	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
)

// Equal reports whether two values, each converted to t or read from a column of that type, mean the same.
func Equal(t batcher.Type, a, b batcher.Value) bool {
	if a.Same(b) {
		return true
	}
	if a.Missing() || b.Missing() || t == batcher.TypeText || a.Kind == batcher.Bytes || b.Kind == batcher.Bytes {
		return false
	}
	var left, right [64]byte
	return bytes.Equal(AppendCanonical(left[:0], t, a), AppendCanonical(right[:0], t, b))
}

// AppendCanonical appends a text that is the same for all values that mean the
// same. Row ids are hashes of it, so for the types of a key it must never change.
func AppendCanonical(dst []byte, t batcher.Type, v batcher.Value) []byte {
	switch t {
	case batcher.TypeDecimal:
		if v.Kind == batcher.Number {
			if _, ok := readPlain(v.Data); ok {
				return append(dst, trimZeros(v.Data)...)
			}
			if text, _, ok := readNumber(nil, v.Data, '.'); ok {
				return append(dst, trimZeros(text)...)
			}
		}
	case batcher.TypeBoolean:
		if v.Kind == batcher.Integer && v.Bits <= 1 {
			v.Kind = batcher.Boolean
		}
	case batcher.TypeTimestamp, batcher.TypeTimestampTZ:
		if m, ok := readMoment(v.Data, DateFormat{}); ok {
			if dst = m.time().AppendFormat(dst, time.RFC3339Nano); !m.zoned {
				dst = dst[:len(dst)-1]
			}
			return dst
		}
	case batcher.TypeUUID:
		if text, ok := appendUUID(dst, v.Data); ok {
			return text
		}
	case batcher.TypeJSON:
		if text := v.String(); gjson.Valid(text) {
			if form, err := appendJSONForm(nil, gjson.Parse(text)); err == nil {
				return append(dst, form...)
			}
		}
	}
	return v.AppendText(dst)
}
