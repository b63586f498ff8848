package catalog

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Change is what a run did to one row. Its images have a value for each of the run's Undo.Columns.
type Change struct {
	Position int64 // in the order of writing
	Op       sink.Op
	Line     int64
	// Old is a deleted row, or the values that an update replaced, with the rest Absent.
	Old []batcher.Value
	// New is the whole row after an insert or an update.
	New []batcher.Value
}

// Journal gathers a run's changes for Flush to store.
type Journal struct {
	tx      sink.Tx
	run     int64
	rows    *batcher.Batch
	scratch []byte
}

// NewJournal returns an empty journal.
func NewJournal(tx sink.Tx, run int64) *Journal {
	return &Journal{tx: tx, run: run, rows: batcher.New(nil)}
}

// Add copies a change in.
func (j *Journal) Add(c Change) {
	j.scratch = appendImage(j.scratch[:0], c.Old)
	split := len(j.scratch)
	j.scratch = appendImage(j.scratch, c.New)
	j.rows.Add(0, nil, integer(j.run), integer(c.Position), integer(int64(c.Op)), integer(c.Line),
		batcher.DataValue(batcher.Bytes, j.scratch[:split]), batcher.DataValue(batcher.Bytes, j.scratch[split:]))
}

// Flush stores the changes added since the last call.
func (j *Journal) Flush(ctx context.Context) error {
	rows := j.rows
	defer rows.Release()
	j.rows = batcher.New(nil)
	return j.tx.Append(ctx, "_loader_changes", rows)
}

// EachChange visits a run's changes, in order. Each is valid only during the call.
func (r *Run) EachChange(ctx context.Context, q sink.Querier, visit func(Change) error) error {
	return r.eachChange(ctx, q, "changes", visit)
}

func (r *Run) eachChange(ctx context.Context, q sink.Querier, query string, visit func(Change) error, args ...batcher.Value) error {
	var c Change
	return eachRow(ctx, q, query, append([]batcher.Value{integer(r.Number)}, args...), func(row batcher.Row) error {
		c.Position, c.Op, c.Line = row.Value(0).Int(), sink.Op(row.Value(1).Int()), row.Value(2).Int()
		c.Old, c.New = readImage(c.Old[:0], row.Value(3).Data()), readImage(c.New[:0], row.Value(4).Data())
		if width := len(r.Undo.Columns); c.Op != sink.Insert && len(c.Old) != width || c.Op != sink.Delete && len(c.New) != width {
			return fmt.Errorf("change %d of run %d is damaged", c.Position, r.Number)
		}
		return visit(c)
	})
}

// appendImage writes each value as its kind, then nothing if it is missing, a
// varint of its bits, or a varint of its length and its bytes.
func appendImage(dst []byte, values []batcher.Value) []byte {
	for _, v := range values {
		switch dst = append(dst, byte(v.Kind)); {
		case v.Kind >= batcher.Integer:
			dst = binary.AppendUvarint(dst, v.Bits)
		case !v.Missing():
			dst = append(binary.AppendUvarint(dst, uint64(len(v.Data()))), v.Data()...)
		}
	}
	return dst
}

// readImage stops short at damage, which the caller sees from the number of values.
func readImage(values []batcher.Value, image []byte) []batcher.Value {
	for len(image) > 0 {
		v := batcher.Value{Kind: batcher.Kind(image[0])}
		if image = image[1:]; !v.Missing() {
			n, size := binary.Uvarint(image)
			if size <= 0 || v.Kind > batcher.Boolean || v.Kind < batcher.Integer && n > uint64(len(image)-size) {
				return values
			}
			if image = image[size:]; v.Kind >= batcher.Integer {
				v.Bits = n
			} else {
				v, image = batcher.DataValue(v.Kind, image[:n]), image[n:]
			}
		}
		values = append(values, v)
	}
	return values
}
