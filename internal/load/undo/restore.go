package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/sink"
)

// restorer applies the inverses, and keeps count of what it could not put back exactly.
type restorer struct {
	target  *target
	writer  *change.Writer
	blocked *change.Backlog

	// overwritten marks the columns in which a trigger replaced a restored value.
	overwritten []bool
	// displaced counts the rows whose address another row has taken.
	displaced int
}

func newRestorer(graph *engine.Graph, t *target, cascade bool) *restorer {
	r := &restorer{target: t, blocked: change.NewBacklog(graph), overwritten: make([]bool, len(t.definition.Columns))}
	r.writer = &change.Writer{
		Table:      t.table,
		Definition: t.definition,
		Cascade:    cascade,
		// Undo deletes only rows that the run inserted, wherever a trigger put them.
		DeletesInherited: true,
		Recorder:         change.Recorder{Overwritten: r.noteOverwritten},
	}
	return r
}

func (r *restorer) noteOverwritten(position int) {
	r.overwritten[position] = true
	r.target.markVolatile(position)
}

// apply applies some inverses, and frees them. One that the database refuses is held for another try.
func (r *restorer) apply(ctx context.Context, inverses *engine.Sorted) error {
	defer inverses.Close()
	if err := lockRows(ctx, r.target, r.writer, inverses); err != nil {
		return err
	}
	apply := func(chunk []change.Change) error {
		chunk, err := r.setDisplacedAside(ctx, chunk)
		if err != nil || len(chunk) == 0 {
			return err
		}
		return r.writer.Apply(ctx, chunk, r.blocked.Hold)
	}
	return change.NewChunker(inverses.Rows(), apply).Run(ctx)
}

// finish applies the inverses that were held, or refuses.
func (r *restorer) finish(ctx context.Context) error {
	number := r.target.run.Number
	err := r.blocked.Clear(ctx, r.writer)
	if stuck, ok := errors.AsType[*change.StuckError](err); ok {
		return fault.Refused("cannot restore the rows that run %d changed: %w", number, stuck)
	}
	if err == nil && r.writer.Diverted > 0 {
		return fault.Refused("cannot restore the rows that run %d deleted: a trigger would put them elsewhere", number)
	}
	return err
}

// setDisplacedAside returns a chunk without the inserts whose old address is taken. Those get a new one, after all the
// others have had their own back.
func (r *restorer) setDisplacedAside(ctx context.Context, chunk []change.Change) ([]change.Change, error) {
	t, address := r.target, r.target.address
	if address < 0 {
		return chunk, nil
	}
	addresses := batcher.New(nil)
	defer addresses.Release()
	for i, c := range chunk {
		if c.Op == sink.Insert && !c.Values.Value(address).Missing() {
			addresses.Add(int64(i), nil, c.Values.Value(address))
		}
	}
	byAddress := sink.FindOptions{By: []int{address}, Columns: []int{address}}
	taken, err := t.table.Find(ctx, t.definition, addresses.Rows, byAddress)
	if err != nil {
		return nil, err
	}
	defer taken.Release()

	rest := slices.Clone(chunk)
	for _, row := range taken.Rows {
		i := addresses.Rows[row.Line()].Line()
		draft := chunk[i].Draft()
		draft.Values[address] = batcher.Value{}
		if err := r.blocked.HoldDraft(draft); err != nil {
			return nil, err
		}
		r.displaced++
		rest[i] = change.Change{}
	}
	return slices.DeleteFunc(rest, func(c change.Change) bool { return c.Values == nil }), nil
}

// notes says what is not as it was before the run.
func (r *restorer) notes() []string {
	var notes, names []string
	for position, column := range r.target.definition.Columns {
		if r.overwritten[position] {
			names = append(names, column.Name)
		}
	}
	if names != nil {
		notes = append(notes, fmt.Sprintf("a trigger overwrote what undo restored in %s %s, so the old values are not back",
			english.PluralWord(len(names), "column", ""), columns.Quoted(names)))
	}
	if r.displaced > 0 {
		notes = append(notes, fmt.Sprintf("%s got a new rowid, because a newer row has the old one "+
			"(rebuild any full-text index that no trigger keeps up)", english.Plural(r.displaced, "restored row", "")))
	}
	return notes
}
