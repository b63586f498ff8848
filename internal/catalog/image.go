package catalog

import (
	"encoding/binary"

	"github.com/loader/loader/batcher"
)

// An image is a row as undo data stores it. Each value is its kind, and then nothing if it is missing, a varint of its
// bits if it is a number or a boolean, or else a varint of its length and its bytes.

func appendImage(dst []byte, values []batcher.Value) []byte {
	for _, v := range values {
		dst = append(dst, byte(v.Kind))
		if v.Kind >= batcher.Integer {
			dst = binary.AppendUvarint(dst, v.Bits)
		} else if !v.Missing() {
			dst = binary.AppendUvarint(dst, uint64(v.Len()))
			dst = append(dst, v.Data()...)
		}
	}
	return dst
}

// readImage appends an image's values. It stops short at damage, which the caller sees from their number.
func readImage(values []batcher.Value, image []byte) []batcher.Value {
	for len(image) > 0 {
		v, size := readValue(image)
		if size == 0 {
			break
		}
		values = append(values, v)
		image = image[size:]
	}
	return values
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
