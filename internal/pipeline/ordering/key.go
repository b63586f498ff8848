// Package ordering turns values into keys whose bytes sort as the values do.
package ordering

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

var be = binary.BigEndian

// Column is one column to sort by.
type Column struct {
	Name                      string
	Numeric, Date, Descending bool
}

// parse reads COLUMN[:numeric|:date][:desc], in which the column's name may have colons of its own.
func parse(text string) Column {
	c := Column{Name: text}
	for {
		colon := strings.LastIndexByte(c.Name, ':')
		switch word := strings.ToLower(c.Name[colon+1:]); {
		case colon < 0:
			return c
		case word == "desc":
			c.Descending = true
		case word == "numeric":
			c.Numeric = true
		case word == "date":
			c.Date = true
		case word != "asc":
			return c
		}
		c.Name = c.Name[:colon]
	}
}

// Keyer makes the keys of one batch's rows. No key is the start of another.
type Keyer struct {
	columns []Column
	places  []columns.Place
	rules   *columns.Rules
	numbers types.Converter
	spread  spread
	scratch []byte
}

// Append appends a row's key. It fails if a column of numbers or dates holds something else.
func (k *Keyer) Append(dst []byte, row batcher.Row) (_ []byte, err error) {
	first := len(dst)
	for i := range k.columns {
		c, v, start := &k.columns[i], k.places[i].Value(row), len(dst)
		switch {
		case c.Numeric:
			dst, err = k.appendNumber(dst, v)
		case !k.rules.HasValue(v):
			dst = append(dst, 0)
		case c.Date:
			var micros int64
			micros, _, err = types.Instant(v.Data(), k.rules.Dates)
			dst = be.AppendUint64(append(dst, 1), uint64(micros)^1<<63)
		case v.Kind == batcher.Number: // what JSON or an expression calls a number sorts as one, before any text
			dst, err = k.appendNumber(append(dst, 1), v)
		case v.Kind == batcher.Boolean:
			dst = AppendText(append(dst, 2), []byte(v.String()))
		default:
			dst = AppendText(append(dst, 2), v.Data())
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
		dst, text = append(append(dst, text[:i+1]...), 1), text[i+1:]
	}
	return append(append(dst, text...), 0, 0)
}

// A number starts with 8 bytes: twice its floor, plus 1 if digits follow, with the sign bit
// flipped. Most numbers need no more. These values are kept for what that cannot hold.
const (
	blank        = 0
	hugeNegative = 1
	hugePositive = math.MaxUint64
	floorDigits  = 18
)

func integerKey(n int64) uint64 { return uint64(2*n) ^ 1<<63 }

func (k *Keyer) appendNumber(dst []byte, v batcher.Value) (_ []byte, err error) {
	if !k.rules.HasValue(v) {
		return be.AppendUint64(dst, blank), nil
	}
	if n, scale, ok := k.numbers.Digits(v); ok && scale == 0 {
		return be.AppendUint64(dst, integerKey(n)), nil
	}
	k.scratch = k.scratch[:0]
	if v, err = k.numbers.Convert(v, &k.scratch); err != nil || v.Missing() {
		return be.AppendUint64(dst, blank), err
	}
	text, negative := bytes.CutPrefix(v.Data(), []byte("-"))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	fraction = bytes.TrimRight(fraction, "0")
	n, _ := strconv.ParseInt(string(whole), 10, 64)
	switch huge := len(whole) > floorDigits; {
	case huge && negative:
		dst = be.AppendUint64(dst, hugeNegative)
	case huge:
		dst = be.AppendUint64(dst, hugePositive)
	case len(fraction) == 0 && negative:
		return be.AppendUint64(dst, integerKey(-n)), nil
	case len(fraction) == 0:
		return be.AppendUint64(dst, integerKey(n)), nil
	case negative:
		dst = be.AppendUint64(dst, integerKey(-n)-1)
	default:
		dst = be.AppendUint64(dst, integerKey(n)+1)
	}
	start := len(dst)
	if len(whole) > floorDigits {
		dst = append(be.AppendUint16(dst, uint16(len(whole))), whole...)
	}
	if dst = append(append(dst, fraction...), 0); negative {
		invert(dst[start:])
	}
	return dst, nil
}
