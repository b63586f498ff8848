package batcher

import (
	"encoding/binary"
	"slices"
)

// Row is one record, packed so that moving it or spilling it is a single copy:
//
//	order  6 bytes, big-endian, so that rows compare in order as bytes
//	width  2 bytes, big-endian: the number of values
//	line   8 bytes
//	raw    4 bytes, the length of the source text
//	slots  8 bytes a value: kind (4 bits), offset (30), length (30)
//	data   the source text, then any value that is not a span of it
//
// Most values are spans of the source text, so keeping that text for a late
// reject costs next to nothing.
type Row []byte

// These give the layout of a row's header.
const (
	widthAt     = 6
	widthBits   = 16
	lineAt      = 8
	rawLengthAt = 16
	headerSize  = 20
)

// These give the layout of a slot.
const (
	slotSize  = 8
	spanBits  = 30
	spanMask  = 1<<spanBits - 1
	kindShift = 2 * spanBits
)

var (
	le = binary.LittleEndian
	be = binary.BigEndian
)

// Line returns the line on which the record started.
func (r Row) Line() int64 { return int64(le.Uint64(r[lineAt:])) }

// Order returns the row's place in its stream. It is the line, until the reader or a stage numbers the rows.
func (r Row) Order() int64 { return int64(be.Uint64(r) >> widthBits) }

// SetOrder changes the row's place.
func (r Row) SetOrder(order int64) { be.PutUint64(r, uint64(order)<<widthBits|uint64(r.Width())) }

// Width returns the number of values.
func (r Row) Width() int { return int(be.Uint16(r[widthAt:])) }

// Raw returns the record as the file spelt it, without its line end.
func (r Row) Raw() []byte { return r.data()[:le.Uint32(r[rawLengthAt:])] }

func (r Row) data() []byte { return r[headerSize+slotSize*r.Width():] }

// Value returns value i, which is Absent if the row is not that wide.
func (r Row) Value(i int) Value {
	width := r.Width()
	if uint(i) >= uint(width) {
		return Value{}
	}
	return unpack(le.Uint64(r[headerSize+slotSize*i:]), r[headerSize+slotSize*width:])
}

// AppendValues appends values 0 to width-1. It costs much less than calling Value for each.
func (r Row) AppendValues(dst []Value, width int) []Value {
	start := len(dst)
	dst = slices.Grow(dst, width)[:start+width]
	data := r.data()
	present := dst[start : start+min(width, r.Width())]
	for i := range present {
		present[i] = unpack(le.Uint64(r[headerSize+slotSize*i:]), data)
	}
	if len(present) < width {
		clear(dst[start+len(present):])
	}
	return dst
}

func unpack(slot uint64, data []byte) Value {
	kind := Kind(slot >> kindShift)
	data = data[slot>>spanBits&spanMask:][:slot&spanMask]
	if kind >= Integer {
		return Value{Kind: kind, Bits: le.Uint64(data)}
	}
	return DataValue(kind, data)
}

// SetInt overwrites value i, which must already be an Integer.
func (r Row) SetInt(i int, n int64) {
	slot := le.Uint64(r[headerSize+slotSize*i:])
	le.PutUint64(r.data()[slot>>spanBits&spanMask:], uint64(n))
}

func packSlot(kind Kind, offset, length int) uint64 {
	return uint64(kind)<<kindShift | uint64(offset)<<spanBits | uint64(length)
}
