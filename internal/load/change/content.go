package change

import (
	"encoding/binary"
	"fmt"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// Content says which values make up a row's content. Rows with the same content give the same bytes, even after a
// column is added or widened. Digests of those bytes are stored, so they must not change.
type Content []Part

// Part is one value of a row's content.
type Part struct {
	Position int          // in the row
	Number   int          // among the columns of the run that wrote the row
	Type     batcher.Type // in that run
}

// AllColumns is for a ContentOf that leaves no column out.
func AllColumns(batcher.Column) bool { return true }

// ContentOf returns the content of rows that have these columns, in order.
func ContentOf(columns []batcher.Column, include func(batcher.Column) bool) Content {
	var content Content
	for i, c := range columns {
		if !c.Hidden && include(c) {
			content = append(content, Part{Position: i, Number: i, Type: c.Type})
		}
	}
	return content
}

// Append appends each of a row's values that is not missing: its form, then its number and the form's length.
func (c Content) Append(dst []byte, row batcher.Row) []byte {
	var few [16]batcher.Value
	return c.AppendValues(dst, row.AppendValues(few[:0], row.Width()))
}

// AppendValues is Append for a row that has been unpacked.
func (c Content) AppendValues(dst []byte, values []batcher.Value) []byte {
	for _, part := range c {
		v := values[part.Position]
		if v.Missing() {
			continue
		}
		start := len(dst)
		dst = appendForm(dst, part.Type, v)
		dst = binary.LittleEndian.AppendUint64(dst, uint64(part.Number)<<32|uint64(len(dst)-start))
	}
	return dst
}

// appendForm appends a value's canonical text, except that a number goes as a
// tag and its bits if it is an int64, or else is what a float64 prints as.
// Printing numbers would take a tenth of a first load.
func appendForm(dst []byte, t batcher.Type, v batcher.Value) []byte {
	switch {
	case t == batcher.TypeText && v.Kind == batcher.Text:
		return append(dst, v.Data()...)
	case !types.IsNumeric(t):
		return types.AppendCanonical(dst, t, v)
	}
	v = types.Narrowest(v)
	if v.Kind < batcher.Integer {
		return append(append(dst, byte(batcher.Text)), v.Data()...)
	}
	return binary.LittleEndian.AppendUint64(append(dst, byte(v.Kind)), v.Bits)
}

// AppendFingerprint appends the hash of a row's content, which has catalog.DigestSize bytes.
func AppendFingerprint(dst, content []byte) []byte {
	fingerprint := xxh3.Hash128(content).Bytes()
	return append(dst, fingerprint[:]...)
}

// Digest sums up rows in any order. It is safe for concurrent use.
type Digest struct {
	Content         Content
	rows, high, low atomic.Uint64
}

// Add takes in a batch.
func (d *Digest) Add(b *batcher.Batch) {
	var sum xxh3.Uint128
	text := make([]byte, 0, 1024)
	for _, row := range b.Rows {
		text = d.Content.Append(text[:0], row)
		addHash(&sum, text)
	}
	d.add(len(b.Rows), sum)
}

// AddWithSubset is Add on both digests, where the other's parts are some of this one's. It works out each value's form
// only once, and not again for a run of rows that have the same value, as they do from a default.
func (d *Digest) AddWithSubset(subset *Digest, b *batcher.Batch) {
	var ofAll, ofSubset xxh3.Uint128
	var values, previous []batcher.Value
	var text, shorter []byte
	forms := make([][]byte, len(d.Content))
	for _, row := range b.Rows {
		previous, values = values, previous
		values = row.AppendValues(values[:0], row.Width())
		text = text[:0]
		shorter = shorter[:0]
		wanted := subset.Content
		for i, part := range d.Content {
			if previous == nil || !values[part.Position].Same(previous[part.Position]) {
				forms[i] = d.Content[i:i+1].AppendValues(forms[i][:0], values)
			}
			text = append(text, forms[i]...)
			if len(wanted) > 0 && wanted[0].Position == part.Position {
				shorter = append(shorter, forms[i]...)
				wanted = wanted[1:]
			}
		}
		addHash(&ofAll, text)
		addHash(&ofSubset, shorter)
	}
	d.add(len(b.Rows), ofAll)
	subset.add(len(b.Rows), ofSubset)
}

// addHash adds each half of a hash to that half of a sum.
func addHash(sum *xxh3.Uint128, content []byte) {
	hash := xxh3.Hash128(content)
	sum.Hi += hash.Hi
	sum.Lo += hash.Lo
}

func (d *Digest) add(rows int, sum xxh3.Uint128) {
	d.rows.Add(uint64(rows))
	d.high.Add(sum.Hi)
	d.low.Add(sum.Lo)
}

// Rows returns the number of rows so far.
func (d *Digest) Rows() int64 { return int64(d.rows.Load()) }

// String gives the number of rows and the sums of their hashes.
func (d *Digest) String() string {
	return fmt.Sprintf("%d:%016x%016x", d.rows.Load(), d.high.Load(), d.low.Load())
}
