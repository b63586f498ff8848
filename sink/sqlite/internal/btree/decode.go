package btree

import "github.com/loader/loader/batcher"

// Field says where a decoded row gets one of its values.
type Field struct {
	Column int  // in the record, or -1 for the rowid
	Real   bool // the column has REAL affinity, under which a whole float is stored as an integer
}

// Decoder turns records into rows.
type Decoder struct {
	Fields []Field
	spans  []span
}

type span struct{ serialType, start, end int }

// Add adds a row to out. Its texts are spans of the record, which is copied once.
func (d *Decoder) Add(out *batcher.Batch, rowid int64, record []byte) error {
	spans, ok := splitRecord(d.spans[:0], record)
	if d.spans = spans; !ok {
		return errDamaged
	}
	out.Begin(0, record, len(d.Fields))
	for i, f := range d.Fields {
		var s span // NULL, as a column that was added after the record is
		if uint(f.Column) < uint(len(spans)) {
			s = spans[f.Column]
		}
		switch {
		case f.Column < 0:
			out.Set(i, batcher.IntegerValue(rowid))
		case s.serialType >= 12 && s.serialType%2 == 1:
			out.Span(i, batcher.Text, s.start, s.end)
		case s.serialType >= 12:
			out.Span(i, batcher.Bytes, s.start, s.end)
		case s.serialType == 0:
			out.Span(i, batcher.Null, 0, 0)
		default:
			out.Set(i, number(s.serialType, record[s.start:s.end], f.Real))
		}
	}
	out.End()
	return nil
}

func splitRecord(spans []span, record []byte) (_ []span, ok bool) {
	size, rest := readVarint(record)
	used := len(record) - len(rest)
	if size > uint64(len(record)) || int(size) < used {
		return spans, false
	}
	at := int(size)
	for header := record[used:size]; len(header) > 0; {
		var serialType, width uint64
		switch serialType, header = readVarint(header); {
		case serialType >= 12:
			width = (serialType - 12) / 2
		case serialType >= 10:
			return spans, false
		default:
			width = uint64(numberWidths[serialType])
		}
		if width > uint64(len(record)-at) {
			return spans, false
		}
		spans = append(spans, span{int(serialType), at, at + int(width)})
		at += int(width)
	}
	return spans, true
}

func number(serialType int, data []byte, isReal bool) batcher.Value {
	n := int64(serialType - 8) // 8 and 9 are the constants 0 and 1
	if len(data) > 0 {
		n = int64(int8(data[0]))
		for _, c := range data[1:] {
			n = n<<8 | int64(c)
		}
	}
	switch {
	case serialType == 7:
		return batcher.Value{Kind: batcher.Float, Bits: uint64(n)}
	case isReal:
		return batcher.FloatValue(float64(n))
	default:
		return batcher.IntegerValue(n)
	}
}

// readVarint is the inverse of appendVarint. One that is cut short reads as far as it goes.
func readVarint(data []byte) (n uint64, rest []byte) {
	for i, c := range data {
		if i == 8 {
			return n<<8 | uint64(c), data[9:]
		}
		if n = n<<7 | uint64(c&0x7f); c < 0x80 {
			return n, data[i+1:]
		}
	}
	return n, nil
}
