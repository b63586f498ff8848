package postgres

import (
	"bytes"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
)

// In binary format, each field is a length of 4 bytes and then its value.
const (
	// copyHeader is a signature, no flags and no extension.
	copyHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	copyTrailer = "\xff\xff"
	nullLength  = 0xffffffff
	// epoch is 2000-01-01 in Unix seconds.
	epoch = 946684800
)

// appendRows appends rows in binary COPY format, for columns of the declaredTypes.
func appendRows(dst []byte, rows []batcher.Row, types []batcher.Type) []byte {
	values := make([]batcher.Value, len(types))
	for _, row := range rows {
		dst = appendRow(dst, row.AppendValues(values[:0], len(types)), types)
	}
	return dst
}

func appendRow(dst []byte, values []batcher.Value, types []batcher.Type) []byte {
	dst = be.AppendUint16(dst, uint16(len(types)))
	for i, t := range types {
		v := values[i]
		switch {
		case v.Missing():
			dst = be.AppendUint32(dst, nullLength)
		case v.Kind == batcher.Integer:
			dst = be.AppendUint32(dst, 8)
			dst = be.AppendUint64(dst, v.Bits)
		case v.Kind == batcher.Boolean:
			dst = be.AppendUint32(dst, 1)
			dst = append(dst, byte(v.Bits))
		case t == batcher.TypeDecimal:
			dst = appendNumeric(dst, v.Data())
		case t == batcher.TypeJSON:
			const jsonbVersion = 1
			dst = be.AppendUint32(dst, uint32(1+len(v.Data())))
			dst = append(dst, jsonbVersion)
			dst = append(dst, v.Data()...)
		case t == batcher.TypeDate || t == batcher.TypeTimestamp || t == batcher.TypeTimestampTZ:
			dst = appendTime(dst, t, v.Data())
		default:
			dst = be.AppendUint32(dst, uint32(len(v.Data())))
			dst = append(dst, v.Data()...)
		}
	}
	return dst
}

// appendNumeric writes a plain decimal as groups of four digits, which are counted outwards from the point.
func appendNumeric(dst, text []byte) []byte {
	const negative = 0x4000
	var sign uint16
	if text[0] == '-' {
		sign = negative
		text = text[1:]
	}
	whole := len(text)
	scale := 0
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		whole = point
		scale = len(text) - point - 1
	}
	wholeGroups := (whole + 3) / 4
	groups := wholeGroups + (scale+3)/4

	dst = be.AppendUint32(dst, uint32(8+2*groups))
	dst = be.AppendUint16(dst, uint16(groups))
	dst = be.AppendUint16(dst, uint16(wholeGroups-1)) // This is the first group's power of 10,000.
	dst = be.AppendUint16(dst, sign)
	dst = be.AppendUint16(dst, uint16(scale))

	// The first group is padded with zeros on the left, and the last on the right.
	var group uint16
	digits := 4*wholeGroups - whole
	for _, c := range text {
		if c == '.' {
			continue
		}
		group = group*10 + uint16(c-'0')
		digits++
		if digits == 4 {
			dst = be.AppendUint16(dst, group)
			group = 0
			digits = 0
		}
	}
	if digits > 0 {
		padding := [4]uint16{1: 1000, 2: 100, 3: 10}
		dst = be.AppendUint16(dst, group*padding[digits])
	}
	return dst
}

// appendTime writes days or microseconds since 2000. Text that does not parse, which conversion rules out, is sent
// with a length that the server refuses.
func appendTime(dst []byte, t batcher.Type, text []byte) []byte {
	var buf [40]byte
	rfc3339 := append(buf[:0], text...)
	switch t {
	case batcher.TypeDate:
		rfc3339 = append(rfc3339, "T00:00:00Z"...)
	case batcher.TypeTimestamp:
		rfc3339 = append(rfc3339, 'Z')
	}
	var moment time.Time
	if err := moment.UnmarshalText(rfc3339); err != nil {
		return be.AppendUint32(dst, 0)
	}

	if t == batcher.TypeDate {
		const secondsPerDay = 86400
		dst = be.AppendUint32(dst, 4)
		return be.AppendUint32(dst, uint32((moment.Unix()-epoch)/secondsPerDay))
	}
	dst = be.AppendUint32(dst, 8)
	return be.AppendUint64(dst, uint64(moment.UnixMicro()-epoch*1e6))
}

// textArray returns n values as a text[] in binary format, which needs no escaping.
func textArray(n int, value func(i int) batcher.Value) []byte {
	const dimensions, flags, lowerBound = 1, 0, 1
	var array []byte
	for _, word := range []int{dimensions, flags, pgtype.TextOID, n, lowerBound} {
		array = be.AppendUint32(array, uint32(word))
	}
	for i := range n {
		array = be.AppendUint32(array, nullLength)
		v := value(i)
		if v.Missing() {
			continue
		}
		start := len(array)
		array = v.AppendText(array)
		be.PutUint32(array[start-4:], uint32(len(array)-start))
	}
	return array
}
