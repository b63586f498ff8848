package batcher

import (
	"encoding/hex"
	"math"
	"strconv"
	"unsafe"
)

// Kind says what a Value holds.
type Kind uint8

// The numbers must not change: undo data stores them, and a sink's C code repeats them.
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

// Value is one field of a row. Its data points into the row that it came from.
//
// It holds a pointer and a length in place of a slice because the compiler keeps
// a struct in registers only up to 32 bytes. With a slice, every copy goes
// through memory.
type Value struct {
	Kind Kind
	size uint32
	Bits uint64
	data *byte
}

// DataValue returns a value of a kind below Integer. It keeps data, which must be under 4 GiB.
func DataValue(kind Kind, data []byte) Value {
	return Value{Kind: kind, size: uint32(len(data)), data: unsafe.SliceData(data)}
}

// Data returns the bytes of a value of a kind below Integer.
func (v Value) Data() []byte { return unsafe.Slice(v.data, v.size) }

// offsetIn returns where v's data starts in text, if it lies there in memory.
func (v Value) offsetIn(text []byte) (int, bool) {
	offset := uintptr(unsafe.Pointer(v.data)) - uintptr(unsafe.Pointer(unsafe.SliceData(text)))
	liesThere := v.size > 0 && offset < uintptr(len(text)) && int(offset)+v.Len() <= len(text)
	return int(offset), liesThere
}

// Len returns the length of Data.
func (v Value) Len() int { return int(v.size) }

// TextValue returns s as a Value.
func TextValue(s string) Value { return DataValue(Text, []byte(s)) }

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
	return v.Kind == other.Kind && v.Bits == other.Bits && string(v.Data()) == string(other.Data())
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
		return hex.AppendEncode(append(dst, `\x`...), v.Data())
	default:
		return append(dst, v.Data()...)
	}
}

// String returns what AppendText appends.
func (v Value) String() string { return string(v.AppendText(nil)) }
