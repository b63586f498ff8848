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
	// Short, if set, gives the value of a field that a record lacks, because its column was added after the record was
	// written. Without it, that is NULL.
	Short func(field int, rowid int64) (batcher.Value, error)
	spans []span
}

// span is where one value lies in a record.
type span struct{ serialType, start, end int }

// Add adds a row to out. Its texts are spans of the record, which is copied once.
func (d *Decoder) Add(out *batcher.Batch, rowid int64, record []byte) error {
	spans, ok := splitRecord(d.spans[:0], record)
	d.spans = spans
	if !ok {
		return errDamaged
	}

	out.Begin(0, record, len(d.Fields))
	for i, f := range d.Fields {
		var s span
		if uint(f.Column) < uint(len(spans)) {
			s = spans[f.Column]
		}
		switch {
		case f.Column >= len(spans) && d.Short != nil:
			v, err := d.Short(i, rowid)
			if err != nil {
				return err
			}
			out.Set(i, v)
		case f.Column < 0:
			out.Set(i, batcher.IntegerValue(rowid))
		case s.serialType >= serialBlob && s.serialType%2 == 1:
			out.Span(i, batcher.Text, s.start, s.end)
		case s.serialType >= serialBlob:
			out.Span(i, batcher.Bytes, s.start, s.end)
		case s.serialType == serialNull:
			out.Span(i, batcher.Null, 0, 0)
		default:
			out.Set(i, number(s.serialType, record[s.start:s.end], f.Real))
		}
	}
	out.End()
	return nil
}

// splitRecord appends the span of each value, and reports whether the record is well formed.
func splitRecord(spans []span, record []byte) ([]span, bool) {
	headerEnd, rest := readVarint(record)
	used := len(record) - len(rest)
	if headerEnd > uint64(len(record)) || int(headerEnd) < used {
		return spans, false
	}

	at := int(headerEnd)
	for header := record[used:headerEnd]; len(header) > 0; {
		var serialType, width uint64
		serialType, header = readVarint(header)
		switch {
		case serialType >= serialBlob:
			width = (serialType - serialBlob) / 2
		case serialType >= serialReserved:
			return spans, false
		default:
			width = uint64(numberWidths[serialType])
		}
		if width > uint64(len(record)-at) {
			return spans, false
		}
		spans = append(spans, span{serialType: int(serialType), start: at, end: at + int(width)})
		at += int(width)
	}
	return spans, true
}

func number(serialType int, data []byte, isReal bool) batcher.Value {
	n := int64(serialType - serialZero) // the integers 0 and 1 have no data
	if len(data) > 0 {
		n = int64(int8(data[0]))
		for _, c := range data[1:] {
			n = n<<8 | int64(c)
		}
	}
	switch {
	case serialType == serialFloat:
		return batcher.Value{Kind: batcher.Float, Bits: uint64(n)}
	case isReal:
		return batcher.FloatValue(float64(n))
	default:
		return batcher.IntegerValue(n)
	}
}
