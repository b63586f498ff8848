package history

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/sink"
)

// chunkRows is how many changes are followed at once.
const chunkRows = 2000

// follower turns a run's changes into versions.
type follower struct {
	versions *versions
	now      batcher.Value
	// sources has, for each column of the history, its position in the run's images, or -1.
	sources []int

	// ended has the identity of each row whose version ends, and begun each new version. IsListed has those identities.
	ended, begun *batcher.Batch
	isListed     map[string]bool
	values       []batcher.Value
}

// follow records the run's changes, in order.
func (v *versions) follow(ctx context.Context) error {
	now, err := v.now()
	if err != nil {
		return err
	}
	run := v.keeper.Run
	f := &follower{versions: v, now: now, ended: batcher.New(nil), begun: batcher.New(nil), isListed: map[string]bool{}}
	images := sink.Definition{Columns: run.Undo.Columns}
	for _, c := range v.definition.Columns {
		position := -1
		if !c.Hidden {
			position = images.Index(c.Name)
		}
		f.sources = append(f.sources, position)
	}

	if err := run.EachChange(ctx, v.table, func(c catalog.Change) error { return f.add(ctx, c) }); err != nil {
		return err
	}
	return f.flush(ctx)
}

func (f *follower) add(ctx context.Context, c catalog.Change) error {
	// An update may have changed the identity itself. An insert may follow a delete that someone else made.
	if c.Op != sink.Insert {
		if err := f.end(ctx, c.Old, c.New); err != nil {
			return err
		}
	}
	if c.Op == sink.Delete {
		return nil
	}
	if c.Op == sink.Insert || f.changesIdentity(c) {
		if err := f.end(ctx, c.New, nil); err != nil {
			return err
		}
	}

	d := f.versions.definition
	f.values = f.values[:0]
	for position := range d.Columns {
		f.values = append(f.values, f.valueOf(position, c.New))
	}
	f.values[d.Index(validFrom)] = f.now
	f.values[d.Index(fromRun)] = batcher.IntegerValue(f.versions.keeper.Run.Number)
	f.begun.Add(0, nil, f.values...)
	return nil
}

func (f *follower) changesIdentity(update catalog.Change) bool {
	isChanged := func(position int) bool { return f.valueOf(position, update.Old).Kind != batcher.Absent }
	return slices.ContainsFunc(f.versions.identity(), isChanged)
}

// valueOf returns an image's value for one of the history's columns.
func (f *follower) valueOf(position int, image []batcher.Value) batcher.Value {
	source := f.sources[position]
	if source < 0 || len(image) == 0 {
		return batcher.Value{}
	}
	v := image[source]
	column := f.versions.keeper.Run.Undo.Columns[source]
	isKeptAsText := f.versions.definition.Columns[position].Type == batcher.TypeText
	if isKeptAsText && column.Type != batcher.TypeText && !v.Missing() {
		return batcher.TextValue(*catalog.Shown(column, v))
	}
	return v
}

// end lists the row that an image is of. Where that image is Absent, the other has the value.
func (f *follower) end(ctx context.Context, image, other []batcher.Value) error {
	var identity []batcher.Value
	var text []byte
	for _, position := range f.versions.identity() {
		v := f.valueOf(position, image)
		if v.Kind == batcher.Absent {
			v = f.valueOf(position, other)
		}
		column := f.versions.definition.Columns[position]
		if v.Missing() {
			return fmt.Errorf("a row has no %s, by which its versions are known", column.Name)
		}
		identity = append(identity, v)
		text = rowkey.AppendPart(text, column.Type, v)
	}

	// A row that comes twice must find its first new version written.
	if f.isListed[string(text)] || len(f.ended.Rows) >= chunkRows {
		if err := f.flush(ctx); err != nil {
			return err
		}
	}
	f.isListed[string(text)] = true
	f.ended.Add(0, nil, identity...)
	return nil
}

// flush ends the versions that hold for the listed rows, and then adds the new ones.
func (f *follower) flush(ctx context.Context) error {
	v := f.versions
	d := v.definition
	holding, err := v.table.Find(ctx, d, f.ended.Rows, sink.FindOptions{
		By:      v.identity(),
		Columns: append(slices.Clone(d.Locator), d.Index(fromRun)),
		Where:   []sink.Match{{Column: d.Index(validTo), Value: batcher.Value{Kind: batcher.Null}}},
	})
	if err != nil {
		return err
	}
	defer holding.Release()

	var ends, inserts []sink.Change
	rows := batcher.New(nil)
	defer rows.Release()
	for _, row := range holding.Rows {
		ends = append(ends, f.ending(row, rows))
	}
	for _, row := range f.begun.Rows {
		inserts = append(inserts, sink.Change{Op: sink.Insert, Values: row})
	}
	for _, changes := range [][]sink.Change{ends, inserts} {
		if err := f.write(ctx, changes); err != nil {
			return err
		}
	}

	f.ended.Release()
	f.begun.Release()
	f.ended = batcher.New(nil)
	f.begun = batcher.New(nil)
	clear(f.isListed)
	return nil
}

// ending returns the change that ends a version. One that this very run began never held, and so is deleted.
func (f *follower) ending(version batcher.Row, rows *batcher.Batch) sink.Change {
	d, number := f.versions.definition, f.versions.keeper.Run.Number
	draft := change.Draft{
		Op:      sink.Update,
		Locator: version.AppendValues(nil, len(d.Locator)),
		Values:  make([]batcher.Value, len(d.Columns)),
	}
	draft.Values[d.Index(validTo)] = f.now
	draft.Values[d.Index(toRun)] = batcher.IntegerValue(number)
	if version.Value(len(d.Locator)).Int() == number {
		draft.Op = sink.Delete
	}
	return draft.Change(rows).Change
}

func (f *follower) write(ctx context.Context, changes []sink.Change) error {
	if len(changes) == 0 {
		return nil
	}
	outcomes, err := f.versions.table.Write(ctx, f.versions.definition, changes, sink.WriteOptions{})
	for _, outcome := range outcomes {
		if outcome.Refusal != "" {
			return errors.New(outcome.Refusal)
		}
	}
	return err
}
