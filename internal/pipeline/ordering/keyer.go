package ordering

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

var be = binary.BigEndian

// Keyer makes the keys of one batch's rows. No key is the start of another.
type Keyer struct {
	columns []Column
	places  []columns.Place
	rules   *columns.Rules
	numbers types.Converter
	spread  spread
	scratch []byte
}

// In a column that is not numeric, each value starts with a tag that orders the kinds of value.
const (
	tagBlank  = iota
	tagNumber // or a date
	tagText
)

// signBit is flipped in a signed integer, so that its big-endian bytes sort as the integer does.
const signBit = 1 << 63

// Append appends a row's key. It fails if a column of numbers or dates holds something else.
func (k *Keyer) Append(dst []byte, row batcher.Row) ([]byte, error) {
	first := len(dst)
	for i := range k.columns {
		c := &k.columns[i]
		v := k.places[i].Value(row)
		start := len(dst)

		var err error
		switch {
		case c.Numeric:
			dst, err = k.appendNumber(dst, v)
		case !k.rules.HasValue(v):
			dst = append(dst, tagBlank)
		case c.Date:
			var micros int64
			micros, _, err = types.Instant(v.Data(), k.rules.Dates)
			dst = be.AppendUint64(append(dst, tagNumber), uint64(micros)^signBit)
		case v.Kind == batcher.Number: // what JSON or an expression calls a number sorts as one, before any text
			dst, err = k.appendNumber(append(dst, tagNumber), v)
		case v.Kind == batcher.Boolean:
			dst = AppendText(append(dst, tagText), []byte(v.String()))
		default:
			dst = AppendText(append(dst, tagText), v.Data())
		}
		if err != nil {
			return dst, fmt.Errorf("column %s: %q %w", c.Name, types.Excerpt(v), err)
		}
		if c.Descending {
			invert(dst[start:])
		}
	}
	return k.spread.apply(dst, first), nil
}

func invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// AppendText ends a text with 0 0, and writes a 0 within it as 0 1, so that it sorts before its extensions.
func AppendText(dst, text []byte) []byte {
	for i := bytes.IndexByte(text, 0); i >= 0; i = bytes.IndexByte(text, 0) {
		dst = append(append(dst, text[:i+1]...), 1)
		text = text[i+1:]
	}
	return append(append(dst, text...), 0, 0)
}
