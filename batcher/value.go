// Package batcher defines what flows between stages: batches of rows, each row
// with its line number, its source text and its values.
package batcher

import (
	"encoding/hex"
	"math"
	"strconv"
)

// Kind says what a Value holds.
type Kind uint8

// The numbers must not change: undo data stores them, and the C code for SQLite repeats them.
const (
	Absent  Kind = iota // the record has no such field, which is not the same as Null
	Null                // JSON null or SQL NULL
	Cell                // text that may spell any type or be empty, as in CSV
	Text                // text that is known to be text
	Number              // an exact number, spelt as in JSON
	JSON                // a JSON document
	Bytes               // binary data
	Integer             // held in Bits
	Float               // held in Bits
	Boolean             // held in Bits
)

// Value is one field of a row. Data points into the row that it came from.
type Value struct {
	Kind Kind
	Bits uint64
	Data []byte
}

// TextValue returns s as a Value.
func TextValue(s string) Value { return Value{Kind: Text, Data: []byte(s)} }

// IntegerValue returns n as a Value.
func IntegerValue(n int64) Value { return Value{Kind: Integer, Bits: uint64(n)} }

// FloatValue returns f as a Value.
func FloatValue(f float64) Value { return Value{Kind: Float, Bits: math.Float64bits(f)} }

// BooleanValue returns b as a Value.
func BooleanValue(b bool) Value {
	if b {
		return Value{Kind: Boolean, Bits: 1}
	}
	return Value{Kind: Boolean}
}

// Int returns the number in an Integer, or 0 or 1 for a Boolean.
func (v Value) Int() int64 { return int64(v.Bits) }

// Float returns the number in a Float.
func (v Value) Float() float64 { return math.Float64frombits(v.Bits) }

// Missing reports whether v is Absent or Null.
func (v Value) Missing() bool { return v.Kind <= Null }

// Same reports whether the values are of one kind and spelt alike.
func (v Value) Same(other Value) bool {
	return v.Kind == other.Kind && v.Bits == other.Bits && string(v.Data) == string(other.Data)
}

// AppendText appends v as a person would write it. Nothing is appended for a missing value.
func (v Value) AppendText(dst []byte) []byte {
	switch v.Kind {
	case Integer:
		return strconv.AppendInt(dst, v.Int(), 10)
	case Float:
		return strconv.AppendFloat(dst, v.Float(), 'f', -1, 64)
	case Boolean:
		return strconv.AppendBool(dst, v.Bits != 0)
	case Bytes:
		return hex.AppendEncode(append(dst, `\x`...), v.Data)
	default:
		return append(dst, v.Data...)
	}
}

func (v Value) String() string { return string(v.AppendText(nil)) }
