package postgres

import (
	"bytes"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
)

const (
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	null        = 0xffffffff // in place of a length
	epoch       = 946684800  // 2000-01-01 in Unix seconds
)

// appendRow appends a row in binary COPY format, for columns of the declaredTypes.
func appendRow(dst []byte, values []batcher.Value, types []batcher.Type) []byte {
	dst = be.AppendUint16(dst, uint16(len(types)))
	for i, t := range types {
		v := values[i]
		switch {
		case v.Missing():
			dst = be.AppendUint32(dst, null)
		case v.Kind == batcher.Integer:
			dst = be.AppendUint64(be.AppendUint32(dst, 8), v.Bits)
		case v.Kind == batcher.Boolean:
			dst = append(be.AppendUint32(dst, 1), byte(v.Bits))
		case t == batcher.TypeDecimal:
			dst = appendNumeric(dst, v.Data())
		case t == batcher.TypeJSON:
			const version = 1
			dst = append(append(be.AppendUint32(dst, uint32(1+len(v.Data()))), version), v.Data()...)
		case t == batcher.TypeDate || t == batcher.TypeTimestamp || t == batcher.TypeTimestampTZ:
			dst = appendMoment(dst, t, v.Data())
		default:
			dst = append(be.AppendUint32(dst, uint32(len(v.Data()))), v.Data()...)
		}
	}
	return dst
}

// appendNumeric writes a plain decimal as digits in base 10,000, with the weight of the first and the scale.
func appendNumeric(dst, text []byte) []byte {
	var sign uint16
	if text[0] == '-' {
		sign, text = 0x4000, text[1:]
	}
	whole, scale := len(text), 0
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		whole, scale = point, len(text)-point-1
	}
	before, after := (whole+3)/4, (scale+3)/4
	dst = be.AppendUint32(dst, uint32(8+2*(before+after)))
	dst = be.AppendUint16(be.AppendUint16(dst, uint16(before+after)), uint16(before-1))
	dst = be.AppendUint16(be.AppendUint16(dst, sign), uint16(scale))
	digit, filled := uint16(0), 4*before-whole
	for _, c := range text {
		if c == '.' {
			continue
		}
		if digit, filled = digit*10+uint16(c-'0'), filled+1; filled == 4 {
			dst, digit, filled = be.AppendUint16(dst, digit), 0, 0
		}
	}
	if filled > 0 {
		dst = be.AppendUint16(dst, digit*[4]uint16{1: 1000, 2: 100, 3: 10}[filled])
	}
	return dst
}

// appendMoment writes days or microseconds since 2000. Text that does not parse,
// which conversion rules out, is sent with a length that the server refuses.
func appendMoment(dst []byte, t batcher.Type, text []byte) []byte {
	var buf [40]byte
	switch text = append(buf[:0], text...); t {
	case batcher.TypeDate:
		text = append(text, "T00:00:00Z"...)
	case batcher.TypeTimestamp:
		text = append(text, 'Z')
	}
	var moment time.Time
	if moment.UnmarshalText(text) != nil {
		return be.AppendUint32(dst, 0)
	}
	if t == batcher.TypeDate {
		return be.AppendUint32(be.AppendUint32(dst, 4), uint32((moment.Unix()-epoch)/86400))
	}
	return be.AppendUint64(be.AppendUint32(dst, 8), uint64(moment.UnixMicro()-epoch*1e6))
}

// textArray returns n values as a text[] in binary format, which needs no escaping.
func textArray(n int, value func(i int) batcher.Value) []byte {
	const dimensions, lowerBound = 1, 1
	var array []byte
	for _, word := range []int{dimensions, 0, pgtype.TextOID, n, lowerBound} {
		array = be.AppendUint32(array, uint32(word))
	}
	for i := range n {
		array = be.AppendUint32(array, null)
		if v, start := value(i), len(array); !v.Missing() {
			array = v.AppendText(array)
			be.PutUint32(array[start-4:], uint32(len(array)-start))
		}
	}
	return array
}
