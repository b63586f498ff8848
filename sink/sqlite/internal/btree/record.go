package btree

import (
	"encoding/binary"
	"math/bits"

	"github.com/loader/loader/batcher"
)

// A serial type gives the type and size of a value in a record. Those from 1 to 6 are integers.
const (
	serialNull     = 0
	serialFloat    = 7
	serialZero     = 8  // the integer 0; the next is the integer 1
	serialReserved = 10 // this and the next are in no valid file
	serialBlob     = 12 // plus twice the length
	serialText     = 13 // plus twice the length
)

// AppendRecord appends values in SQLite's record format: the size of the
// header, a serial type for each value, then the values' bytes.
func AppendRecord(dst []byte, values []batcher.Value) []byte {
	start := len(dst)
	dst = append(dst, 0)
	for i := range values {
		if t := serialType(values[i]); t < 0x80 {
			dst = append(dst, byte(t))
		} else {
			dst = appendVarint(dst, t)
		}
	}

	if size := len(dst) - start; size < 0x80 {
		dst[start] = byte(size)
	} else {
		// The size counts its own bytes. 1,500 serial types of up to 5 bytes always fit a size of 2.
		dst = append(dst, 0)
		copy(dst[start+2:], dst[start+1:])
		appendVarint(dst[:start], uint64(size+1))
	}

	for i := range values {
		switch v := values[i]; v.Kind {
		case batcher.Float:
			dst = binary.BigEndian.AppendUint64(dst, v.Bits)
		case batcher.Integer, batcher.Boolean:
			width := numberWidths[serialType(v)]
			dst = binary.BigEndian.AppendUint64(dst, v.Bits<<(64-8*width))[:len(dst)+width]
		default:
			dst = append(dst, v.Data()...)
		}
	}
	return dst
}

var (
	// numberWidths gives the bytes that a number takes, by its serial type.
	numberWidths = [serialReserved]int{1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 7: 8}
	// integerTypes gives the serial type of an integer, by the bytes that it needs, less one.
	integerTypes = [8]uint64{1, 2, 3, 4, 5, 5, 6, 6}
)

func serialType(v batcher.Value) uint64 {
	switch v.Kind {
	case batcher.Absent, batcher.Null:
		return serialNull
	case batcher.Integer, batcher.Boolean:
		// The integer 1 could do without a byte too. But it is a first run's number, and a row whose size stays the same
		// is updated in place.
		if v.Bits == 0 || v.Kind == batcher.Boolean {
			return serialZero + v.Bits
		}
		// The XOR turns the leading ones of a negative number into zeros.
		return integerTypes[bits.Len64(v.Bits^uint64(v.Int()>>63))/8]
	case batcher.Float:
		return serialFloat
	case batcher.Bytes:
		return serialBlob + 2*uint64(len(v.Data()))
	default:
		return serialText + 2*uint64(len(v.Data()))
	}
}
