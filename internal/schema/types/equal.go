package types

import (
	"bytes"
	"math"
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
	if a.Kind == b.Kind && a.Kind >= batcher.Integer {
		return false // Two numbers of one kind have one spelling.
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
			if _, ok := readPlain(v.Data()); ok {
				return append(dst, trimZeros(v.Data())...)
			}
			if text, _, ok := readNumber(nil, v.Data(), '.'); ok {
				return append(dst, trimZeros(text)...)
			}
		}
	case batcher.TypeBoolean:
		if v.Kind == batcher.Integer && v.Bits <= 1 {
			v.Kind = batcher.Boolean
		}
	case batcher.TypeTimestamp, batcher.TypeTimestampTZ:
		if m, ok := readStored(v.Data()); ok {
			dst = m.time().AppendFormat(dst, time.RFC3339Nano)
			if !m.zoned {
				dst = dst[:len(dst)-1] // A local time has no Z.
			}
			return dst
		}
	case batcher.TypeUUID:
		if text, ok := appendUUID(dst, v.Data()); ok {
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

// readStored reads a time as a database gives it back. An offset can move a time into 1 BC or 10000, which
// readMoment refuses. Both are leap years, so 2000 stands in for them.
func readStored(text []byte) (moment, bool) {
	if early, ok := bytes.CutSuffix(text, []byte(" BC")); ok && bytes.HasPrefix(early, []byte("0001-")) {
		m, ok := readMoment(append([]byte("2000"), early[4:]...), DateFormat{})
		m.year = 0
		return m, ok
	}
	rest, late := bytes.CutPrefix(text, []byte("10000-"))
	if !late {
		return readMoment(text, DateFormat{})
	}
	m, ok := readMoment(append([]byte("2000-"), rest...), DateFormat{})
	m.year = 10000
	return m, ok
}

// Narrowest returns a number as an Integer if one holds it, or else as a Float
// if one gives it back, or else as its canonical text. Other values stay as they are.
func Narrowest(v batcher.Value) batcher.Value {
	f := v.Float()
	switch {
	case v.Kind == batcher.Float && f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return batcher.IntegerValue(int64(f))
	case v.Kind == batcher.Float && f == math.Trunc(f):
		v = batcher.TextValue(v.String())
	case v.Kind >= batcher.Integer:
		return v
	}
	p, ok := readPlain(v.Data())
	if !ok {
		return v
	}
	text := v.Data()
	if p.fraction > 0 && text[len(text)-1] == '0' {
		text = trimZeros(text)
		p, _ = readPlain(text)
	}
	if n, ok := p.integer(); ok {
		return batcher.IntegerValue(n)
	}
	if f, ok := p.float(text, 64); ok && p.fraction > 0 {
		return batcher.FloatValue(f)
	}
	return batcher.DataValue(batcher.Number, text)
}
