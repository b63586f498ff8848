package render

import (
	"io"

	"github.com/loader/loader/batcher"
)

// gridRows is how many rows are held to measure the columns.
const gridRows = 2000

type tableWriter struct {
	out  io.Writer
	grid Grid
}

func (*tableWriter) Encode(*batcher.Batch) {}

func (w *tableWriter) Write(b *batcher.Batch) error {
	if w.grid.Right == nil {
		w.grid.Right = map[int]bool{}
		w.grid.Add(b.Schema.Names...)
	}
	cells := make([]string, len(b.Schema.Names))
	for _, row := range b.Rows {
		for i := range cells {
			v := row.Value(i)
			cells[i] = v.String()
			switch v.Kind {
			case batcher.Null:
				cells[i] = "NULL"
			case batcher.Integer, batcher.Float, batcher.Number:
				w.grid.Right[i] = true
			}
		}
		w.grid.Add(cells...)
	}
	if len(w.grid.rows) < gridRows {
		return nil
	}
	return w.grid.Flush(w.out)
}

func (w *tableWriter) Close() (string, error) { return "", w.grid.Flush(w.out) }
