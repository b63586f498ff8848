// Package image packs a row's values into few bytes. Undo data stores them so, and the form must never change.
//
// Each value is its kind, and then nothing if it is missing, a varint of its bits if it is a number or a boolean, or
// else a varint of its length and its bytes.
package image

import (
	"encoding/binary"

	"github.com/loader/loader/batcher"
)

// Append appends the image of some values.
func Append(dst []byte, values []batcher.Value) []byte {
	for _, v := range values {
		dst = AppendValue(dst, v)
	}
	return dst
}

// AppendValue appends one more value to an image.
func AppendValue(dst []byte, v batcher.Value) []byte {
	dst = append(dst, byte(v.Kind))
	switch {
	case v.Kind >= batcher.Integer:
		return binary.AppendUvarint(dst, v.Bits)
	case v.Missing():
		return dst
	default:
		dst = binary.AppendUvarint(dst, uint64(v.Len()))
		return append(dst, v.Data()...)
	}
}

// Read appends up to n values from the start of data, and returns the bytes that follow them. The values point into
// data. It stops short at damage, which the caller sees from their number.
func Read(values []batcher.Value, data []byte, n int) ([]batcher.Value, []byte) {
	for ; n > 0 && len(data) > 0; n-- {
		v, size := readValue(data)
		if size == 0 {
			break
		}
		values = append(values, v)
		data = data[size:]
	}
	return values, data
}

// readValue returns an image's first value and the bytes that it takes, or a size of 0 if it is damaged.
func readValue(image []byte) (v batcher.Value, size int) {
	v.Kind = batcher.Kind(image[0])
	if v.Missing() {
		return v, 1
	}
	n, varintSize := binary.Uvarint(image[1:])
	if varintSize <= 0 || v.Kind > batcher.Boolean {
		return v, 0
	}
	size = 1 + varintSize
	if v.Kind >= batcher.Integer {
		v.Bits = n
		return v, size
	}
	if n > uint64(len(image)-size) {
		return v, 0
	}
	return batcher.DataValue(v.Kind, image[size:size+int(n)]), size + int(n)
}
