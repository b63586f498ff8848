package browse

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Row is one row, where it came from and what has happened to it.
type Row struct {
	*Table
	Values []*string `json:"values"`
	// Origin is the line that last wrote it, if that is known.
	Origin *Origin `json:"origin"`
	// History is newest first, and goes back as far as the table's undo data.
	History []Event `json:"history"`
}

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

// ErrNoRow is returned by Table.Row.
var ErrNoRow = errors.New("there is no such row: a later run may have deleted it")

// Row returns the row that has one of a page's IDs.
func (t *Table) Row(ctx context.Context, id string) (*Row, error) {
	at, err := parseCursor(id)
	if err != nil || t.View || len(at.Values) != len(t.stored.Locator) {
		return nil, errBadCursor
	}
	q := query{Table: t}
	for i, v := range at.values() {
		q.equal(t.stored.Locator[i], v)
	}
	var found batcher.Row
	err = q.run(ctx, t.list(t.stored.All()), "LIMIT 1", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			found = bytes.Clone(row)
		}
		return nil
	})
	if err == nil && found == nil {
		err = ErrNoRow
	}
	if err != nil {
		return nil, err
	}
	r := &Row{Table: t, Values: t.cells(found), History: []Event{}}
	if t.LastRun == 0 {
		return r, nil
	}
	if err := r.trace(ctx, found); err != nil {
		return nil, err
	}
	return r, r.findOrigin(ctx, found)
}

// trace looks through the undo data for the row's key.
func (r *Row) trace(ctx context.Context, row batcher.Row) error {
	var columns []batcher.Column
	var values []batcher.Value
	by := r.key
	if by == nil {
		by = r.stored.Locator
	}
	for _, position := range by {
		columns, values = append(columns, r.stored.Columns[position]), append(values, row.Value(position))
	}
	// As the search goes back, this is the run and line that last wrote the row.
	number, line := r.stampsOf(r.stored.Columns, row.AppendValues(nil, row.Width()), 0, 0)
	runs, err := catalog.WithChanges(ctx, r.db, r.Name)
	for i := 0; i < len(runs) && err == nil; i++ {
		run := runs[i]
		note := func(d catalog.Diff) { r.History = append(r.History, Event{run.Number, run.StartedAt, run.Undoes, d}) }
		if run.Undo.First != nil && run.Number == number { // a first load keeps no changes
			if run.IsBatch() { // an offset alone says too little
				line = 0
			}
			note(run.Diff(catalog.Change{Op: sink.Insert, Line: line, New: onlyKey(run, columns, values)}))
		}
		err = run.EachChangeTo(ctx, r.db, columns, values, func(c catalog.Change) error {
			note(run.Diff(c))
			number, line = r.stampsOf(run.Undo.Columns, c.Old, number, line)
			return nil
		})
		if run.Created { // older runs were on another table of this name
			break
		}
	}
	return err
}

func onlyKey(run *catalog.Run, columns []batcher.Column, values []batcher.Value) []batcher.Value {
	image := make([]batcher.Value, len(run.Undo.Columns))
	for i, c := range run.Undo.Columns {
		if at := slices.IndexFunc(columns, func(key batcher.Column) bool { return key.Name == c.Name }); at >= 0 {
			image[i] = values[at]
		}
	}
	return image
}

// stampsOf returns the run and line that an image has, or else those given.
func (r *Row) stampsOf(columns []batcher.Column, image []batcher.Value, run, line int64) (_, _ int64) {
	for i := 0; i < len(image) && r.stamps != nil; i++ {
		switch {
		case image[i].Missing():
		case columns[i].Name == r.stamps.Run:
			run = image[i].Int()
		case columns[i].Name == r.stamps.Line:
			line = image[i].Int()
		}
	}
	return run, line
}

func (r *Row) findOrigin(ctx context.Context, row batcher.Row) error {
	number, line := r.stampsOf(r.stored.Columns, row.AppendValues(nil, row.Width()), 0, 0)
	if number == 0 { // a user's own table has no stamps
		if len(r.History) > 0 && r.History[0].File != "" && r.History[0].Undoes == 0 {
			r.Origin = &Origin{Run: r.History[0].Run, File: r.History[0].File, Line: r.History[0].Line}
		}
		return nil
	}
	if partition := row.Value(r.stored.Index(r.stamps.Partition)); !partition.Missing() { // its run's record may have gone
		r.Origin = &Origin{Run: number, Line: line, Partition: new(partition.Int())}
		return nil
	}
	run, err := catalog.Get(ctx, r.db, number)
	if errors.Is(err, catalog.ErrNoRun) { // someone else wrote the stamp
		return nil
	}
	if err == nil {
		r.Origin = &Origin{Run: number}
		r.Origin.File, r.Origin.Line = run.Locate(line)
	}
	return err
}
