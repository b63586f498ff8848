package load

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/internal/schema/types"
)

// keyPart is one column of the key. A column whose type is not known yet is
// read as text, which is also its canonical form under any type that it may be given.
type keyPart struct {
	field     int // -1 until a file shows it
	converter types.Converter
	verbatim  bool // no cell can fail or change in conversion
}

// appendPart appends a key's part as its length, in a varint, and its canonical
// text. A row's id is a hash of this, so it must never change.
func appendPart(dst []byte, t batcher.Type, v batcher.Value) []byte {
	start := len(dst)
	if dst = append(dst, 0); v.Kind == batcher.Text && t == batcher.TypeText {
		dst = append(dst, v.Data()...)
	} else {
		dst = types.AppendCanonical(dst, t, v)
	}
	length := len(dst) - start - 1
	if length >= 0x80 {
		dst = slices.Insert(dst, start, make([]byte, (bits.Len(uint(length))-1)/7)...)
	}
	binary.PutUvarint(dst[start:], uint64(length))
	return dst
}

// idOf returns the id that a group's key asks for: the top 63 bits of its hash.
func idOf(group *engine.Group) int64 { return int64(binary.BigEndian.Uint64(group.Key) >> 1) }

// keyless reports whether a group is one row that has no usable key.
func keyless(group *engine.Group) bool { return len(group.Key) == 8 }

// keyValue returns a key's field without the spaces around it, or Null if nothing is left.
func (r *run) keyValue(v batcher.Value) batcher.Value {
	if v = types.Trimmed(v); v.Kind < batcher.Integer && v.Len() == 0 || r.pipe.Rules.IsNull(v) {
		return batcher.Value{Kind: batcher.Null}
	}
	return v
}

// hasKey reports whether any part of a row's key has a value.
func (r *run) hasKey(l *layout, row batcher.Row) bool {
	for i := range l.key {
		if !r.keyValue(row.Value(l.key[i].field)).Missing() {
			return row.Line() >= l.keyLine
		}
	}
	return false
}

// fileHasher keys the rows of the files. A row with no usable key is put under
// its order, which keeps an append in file order and a bad row on its own.
func (r *run) fileHasher(*batcher.Schema) engine.HashFunc {
	l := r.layout.Load()
	var scratch []byte
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key, parts := dst, 0
		for i := range l.key {
			part := &l.key[i]
			spelt := row.Value(part.field)
			v := r.keyValue(spelt)
			if v.Len() != spelt.Len() && !r.ours() { // the table may have it with its spaces
				r.mustScan.Store(true)
			}
			if part.verbatim && v.Kind == batcher.Cell {
				v.Kind = batcher.Text
				parts++
			} else if !v.Missing() {
				var err error
				scratch = scratch[:0]
				if v, err = convert(&part.converter, v, &scratch); err != nil {
					return dst, uint64(row.Order())
				}
				parts++
			}
			key = appendPart(key, part.converter.Column.Type, v)
		}
		if parts == 0 || row.Line() < l.keyLine {
			return dst, uint64(row.Order())
		}
		if parts < len(l.key) {
			r.mustScan.Store(true)
		}
		return key, r.hash(key[len(dst):])
	}
}

// tableHasher keys rows that hold the key's converted values at these positions.
func (p *plan) tableHasher(positions []int) engine.Hasher {
	return func(*batcher.Schema) engine.HashFunc {
		return func(dst []byte, row batcher.Row) ([]byte, uint64) {
			key := p.appendKey(dst, row, positions)
			return key, p.hash(key[len(dst):])
		}
	}
}

func (p *plan) appendKey(dst []byte, row batcher.Row, positions []int) []byte {
	for i, position := range positions {
		dst = appendPart(dst, p.table.Columns[p.key[i]].Type, types.Trimmed(row.Value(position)))
	}
	return dst
}

// indexOrder keys rows of key values as an index orders them: missing values first, then by number or by bytes.
func indexOrder(*batcher.Schema) engine.KeyFunc {
	return func(dst []byte, row batcher.Row) []byte {
		width := row.Width()
		for i := range width {
			v := row.Value(i)
			if v.Missing() {
				dst = append(dst, 0)
				continue
			}
			if width > 1 {
				dst = append(dst, 1)
			}
			switch {
			case v.Kind == batcher.Float && v.Float() < 0:
				dst = binary.BigEndian.AppendUint64(dst, ^v.Bits)
			case v.Kind >= batcher.Integer:
				dst = binary.BigEndian.AppendUint64(dst, v.Bits^1<<63)
			case width == 1:
				dst = append(dst, v.Data()...)
			default:
				dst = ordering.AppendText(dst, v.Data())
			}
		}
		return dst
	}
}
