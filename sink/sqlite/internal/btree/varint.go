package btree

import (
	"math/bits"
)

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

// readVarint is the inverse of appendVarint. If the data ends within the varint, it returns the bits so far.
func readVarint(data []byte) (n uint64, rest []byte) {
	for i, c := range data {
		if i == 8 {
			return n<<8 | uint64(c), data[9:]
		}
		n = n<<7 | uint64(c&0x7f)
		if c < 0x80 {
			return n, data[i+1:]
		}
	}
	return n, nil
}
