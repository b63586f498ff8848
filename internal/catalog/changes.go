package catalog

import (
	"context"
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
	before := batcher.DataValue(batcher.Bytes, j.scratch[:split])
	after := batcher.DataValue(batcher.Bytes, j.scratch[split:])
	j.rows.Add(0, nil, integer(j.run), integer(c.Position), integer(int64(c.Op)), integer(c.Line), before, after)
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

func (r *Run) eachChange(
	ctx context.Context, q sink.Querier, query string, visit func(Change) error, args ...batcher.Value,
) error {
	var c Change
	return eachRow(ctx, q, query, append([]batcher.Value{integer(r.Number)}, args...), func(row batcher.Row) error {
		c.Position = row.Value(0).Int()
		c.Op = sink.Op(row.Value(1).Int())
		c.Line = row.Value(2).Int()
		c.Old = readImage(c.Old[:0], row.Value(3).Data())
		c.New = readImage(c.New[:0], row.Value(4).Data())
		width := len(r.Undo.Columns)
		if c.Op != sink.Insert && len(c.Old) != width || c.Op != sink.Delete && len(c.New) != width {
			return fmt.Errorf("change %d of run %d is damaged", c.Position, r.Number)
		}
		return visit(c)
	})
}
