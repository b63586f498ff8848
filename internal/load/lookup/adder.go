package lookup

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Adder adds the rows that a lookup does not find. They are a part of the run, with their own record and undo data.
type Adder struct {
	Report *catalog.Report
	Locked catalog.Locked
	// TakeNumber gives the report its number, unless the run is a dry one.
	TakeNumber func(ctx context.Context) error
	// Preview is set in a dry run.
	Preview *catalog.Preview

	// by are the columns that a new row has values for.
	by []int
	// key is set if the table is the loader's own, whose rows need ids.
	key    *rowkey.Typed
	writer *change.Writer
}

// open can be called again, for a run that starts over.
func (a *Adder) open(d *sink.Definition, by []int) error {
	if a.writer != nil {
		return nil
	}
	metadata, run := a.Locked.Metadata, a.Report.Run
	a.by = by
	run.Key = d.Names(by)
	run.Undo = catalog.Undo{Columns: d.Columns, InBlocks: true, Spellings: metadata.Spellings()}

	if system := metadata.System; system != nil && d.Index(system.ID) >= 0 {
		isKey := slices.Equal(slices.Sorted(slices.Values(metadata.Key)), slices.Sorted(slices.Values(run.Key)))
		if !isKey || metadata.KeyAdded {
			return fault.Usage("--unmatched create can add to table %s only by the key that the loader made it with",
				run.Table)
		}
		run.Undo.System = system.Names()
		a.key = &rowkey.Typed{Hash: rowkey.DefaultHash}
		for _, name := range metadata.Key {
			a.key.Positions = append(a.key.Positions, slices.Index(run.Key, name))
			a.key.Types = append(a.key.Types, d.Columns[d.Index(name)].Type)
		}
	}

	recorder := change.Recorder{Codec: catalog.NewCodec(&run.Undo, run.Key), Preview: a.Preview}
	a.writer = &change.Writer{Table: a.Locked.Table, Definition: d, Recorder: recorder}
	return nil
}

// add inserts a row for each key. It returns why the database refused each, or "".
func (a *Adder) add(ctx context.Context, keys []key) ([]string, error) {
	run, recorder := a.Report.Run, &a.writer.Recorder
	if a.Preview == nil && recorder.Journal == nil {
		if err := a.TakeNumber(ctx); err != nil {
			return nil, err
		}
		recorder.Journal = catalog.NewJournal(a.Locked.Tx, run.Number, run.Part)
	}

	rows := batcher.New(nil)
	defer rows.Release()
	var chunk []change.Change
	for i, k := range keys {
		draft := change.Draft{Op: sink.Insert, Values: a.valuesFor(k), Tag: int64(i)}
		chunk = append(chunk, draft.Change(rows))
	}
	refusals := make([]string, len(keys))
	err := a.writer.Apply(ctx, chunk, func(c change.Change, outcome sink.Outcome) error {
		refusals[c.Tag] = outcome.Refusal
		return nil
	})

	run.Inserted = a.writer.Counts.Inserted
	run.Read = run.Inserted
	run.Undo.Diverted = a.writer.Diverted
	if a.Preview != nil {
		a.Report.Changes = a.Preview.Diffs
	}
	return refusals, err
}

func (a *Adder) valuesFor(k key) []batcher.Value {
	d := a.writer.Definition
	values := make([]batcher.Value, len(d.Columns))
	for i, position := range a.by {
		values[position] = k.values.Value(i)
	}
	if a.key != nil {
		system := a.Locked.Metadata.System
		values[d.Index(system.ID)] = batcher.IntegerValue(rowkey.IDOf(a.key.Hash(a.key.Append(nil, k.values))))
		values[d.Index(system.Run)] = batcher.IntegerValue(a.Report.Number)
	}
	return values
}
