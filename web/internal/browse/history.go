package browse

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Origin is a line of a run's file.
type Origin struct {
	Run  int64  `json:"run"`
	File string `json:"file"`
	Line int64  `json:"line"`
	// Partition is set for a message, whose Line is its offset.
	Partition *int64 `json:"partition,omitempty"`
}

// Event is what one run did to a row.
type Event struct {
	Run    int64     `json:"run"`
	At     time.Time `json:"at"`
	Undoes int64     `json:"undoes,omitempty"`
	catalog.Diff
}

func newEvent(run *catalog.Run, change catalog.Change) Event {
	return Event{Run: run.Number, At: run.StartedAt, Undoes: run.Undoes, Diff: run.Diff(change)}
}

// history searches the undo data for a row's key, from the newest run back.
func (t *Table) history(ctx context.Context, row batcher.Row) ([]Event, error) {
	runs, err := catalog.WithChanges(ctx, t.snapshot, t.Name())
	if err != nil {
		return nil, err
	}
	keyColumns, keyValues := t.keyOf(row)

	events := []Event{}
	written := t.lastWriteOf(row) // It steps back with each change that is found.
	for _, run := range runs {
		// A first load keeps no changes, so its insert is worked out from the row's system columns.
		if run.Undo.First != nil && run.Number == written.run {
			if run.IsBatch() {
				written.line = 0 // An offset means little without its partition.
			}
			image := keyImage(run.Undo.Columns, keyColumns, keyValues)
			events = append(events, newEvent(run, catalog.Change{Op: sink.Insert, Line: written.line, New: image}))
		}

		err := run.EachChangeTo(ctx, t.snapshot, keyColumns, keyValues, func(change catalog.Change) error {
			events = append(events, newEvent(run, change))
			written.read(t.system, run.Undo.Columns, change.Old)
			return nil
		})
		if err != nil {
			return nil, err
		}
		if run.Created { // Older runs were on another table of this name.
			break
		}
	}
	return events, nil
}

// keyOf returns the columns and values by which the undo data knows a row.
func (t *Table) keyOf(row batcher.Row) ([]batcher.Column, []batcher.Value) {
	positions := t.key
	if positions == nil {
		positions = t.stored.Locator
	}
	var columns []batcher.Column
	var values []batcher.Value
	for _, position := range positions {
		columns = append(columns, t.stored.Columns[position])
		values = append(values, row.Value(position))
	}
	return columns, values
}

// keyImage returns a row of these columns in which only the key has values.
func keyImage(columns, keyColumns []batcher.Column, keyValues []batcher.Value) []batcher.Value {
	image := make([]batcher.Value, len(columns))
	for i, c := range columns {
		inKey := slices.IndexFunc(keyColumns, func(key batcher.Column) bool { return key.Name == c.Name })
		if inKey >= 0 {
			image[i] = keyValues[inKey]
		}
	}
	return image
}

// origin returns the line that last wrote a row, or nil if that is not known.
func (t *Table) origin(ctx context.Context, row batcher.Row, history []Event) (*Origin, error) {
	written := t.lastWriteOf(row)
	if written.run == 0 || written.line == 0 && t.system.Partition == "" {
		// A user's own table has no system columns, and a row that was retired or that a lookup added has no line.
		return originFromHistory(history), nil
	}

	// A message's origin is all in its row, which matters because its run's record may have been removed.
	if partition := row.Value(t.stored.Index(t.system.Partition)); !partition.Missing() {
		return &Origin{Run: written.run, Line: written.line, Partition: new(partition.Int())}, nil
	}

	run, err := catalog.Get(ctx, t.snapshot, written.run)
	if errors.Is(err, catalog.ErrNoRun) { // Someone else wrote the run's number into the row.
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	parts := run.On(t.Name())
	if len(parts) != 1 { // The row does not say which of the run's jobs wrote it.
		return originFromHistory(history), nil
	}
	file, line := parts[0].Locate(written.line)
	return &Origin{Run: written.run, File: file, Line: line}, nil
}

func originFromHistory(history []Event) *Origin {
	if len(history) == 0 {
		return nil
	}
	latest := history[0]
	if latest.File == "" || latest.Undoes != 0 {
		return nil
	}
	return &Origin{Run: latest.Run, File: latest.File, Line: latest.Line}
}

// lastWrite is the run and line that a row's system columns name. It is zero for a row that has none.
type lastWrite struct {
	run  int64
	line int64
}

func (t *Table) lastWriteOf(row batcher.Row) lastWrite {
	var written lastWrite
	written.read(t.system, t.stored.Columns, row.AppendValues(nil, row.Width()))
	return written
}

// read takes the run and the line from an image of a row. Whichever the image lacks stays as it is.
func (w *lastWrite) read(system *catalog.SystemColumns, columns []batcher.Column, image []batcher.Value) {
	if system == nil {
		return
	}
	for i, v := range image {
		if v.Missing() {
			continue
		}
		switch columns[i].Name {
		case system.Run:
			w.run = v.Int()
		case system.Line:
			w.line = v.Int()
		}
	}
}
