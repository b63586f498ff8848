package btree

import (
	"encoding/binary"
	"math/bits"

	"github.com/loader/loader/batcher"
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
	numberWidths = [10]int{1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8, 7: 8} // by serial type
	// By the bytes that an integer needs, less one.
	integerTypes = [8]uint64{1, 2, 3, 4, 5, 5, 6, 6}
)

func serialType(v batcher.Value) uint64 {
	switch v.Kind {
	case batcher.Absent, batcher.Null:
		return 0
	case batcher.Integer, batcher.Boolean:
		if v.Bits <= 1 {
			return 8 + v.Bits
		}
		return integerTypes[bits.Len64(v.Bits^uint64(v.Int()>>63))/8]
	case batcher.Float:
		return 7
	case batcher.Bytes:
		return 12 + 2*uint64(len(v.Data()))
	default:
		return 13 + 2*uint64(len(v.Data()))
	}
}

// appendVarint writes 7 bits a byte, most significant first, and all 8 in a ninth byte.
func appendVarint(dst []byte, n uint64) []byte {
	switch {
	case n < 1<<7:
		return append(dst, byte(n))
	case n < 1<<14:
		return append(dst, byte(n>>7)|0x80, byte(n)&0x7f)
	case n >= 1<<56:
		return append(dst, byte(n>>57)|0x80, byte(n>>50)|0x80, byte(n>>43)|0x80, byte(n>>36)|0x80,
			byte(n>>29)|0x80, byte(n>>22)|0x80, byte(n>>15)|0x80, byte(n>>8)|0x80, byte(n))
	}
	for shift := (bits.Len64(n) - 1) / 7 * 7; shift > 0; shift -= 7 {
		dst = append(dst, byte(n>>shift)|0x80)
	}
	return append(dst, byte(n)&0x7f)
}
