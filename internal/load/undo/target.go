package undo

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/scope"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// target is the run that is taken back, and its table as it is now. Columns may have been added or widened since.
type target struct {
	run        *catalog.Run
	table      sink.Table
	definition *sink.Definition
	metadata   *catalog.TableMetadata
	// positions says where each of the run's columns is now, or -1 for a hidden one.
	positions []int
	// address is the position of a hidden column that a restored row gets back, or -1.
	address int
}

func newTarget(ctx context.Context, locked catalog.Locked, run *catalog.Run) (*target, error) {
	definition, err := locked.Table.Describe(ctx)
	if err != nil {
		return nil, err
	}
	if definition == nil {
		return nil, fault.Refused("table %s no longer exists", run.Table)
	}

	t := &target{run: run, table: locked.Table, definition: definition, metadata: locked.Metadata}
	t.address = slices.IndexFunc(definition.Columns, func(c batcher.Column) bool { return c.Restorable })
	for _, c := range run.Undo.Columns {
		position := definition.Index(c.Name)
		if position < 0 && !c.Hidden {
			return nil, fault.Refused("table %s no longer has column %s, which it had in run %d",
				run.Table, c.Name, run.Number)
		}
		t.positions = append(t.positions, position)
	}
	return t, nil
}

func (t *target) markVolatile(position int) {
	name := t.definition.Columns[position].Name
	known := t.metadata.Columns[name]
	known.Volatile = true
	t.metadata.Columns[name] = known
}

// isSteady reports whether a column keeps what is written to it, as far as is known.
func (t *target) isSteady(c batcher.Column) bool { return !t.metadata.Columns[c.Name].Volatile }

// isCompared reports whether a row is edited if a column has changed. A digest cannot leave any out.
func (t *target) isCompared(c batcher.Column) bool { return t.run.Undo.HasDigests || t.isSteady(c) }

// isRetyped reports whether one of the run's columns has had its type changed since.
func (t *target) isRetyped(number int) bool {
	return t.run.Undo.Columns[number].Type != t.definition.Columns[t.positions[number]].Type
}

// storedContent describes some of the run's columns in a row that is read from the table now.
func (t *target) storedContent(include func(batcher.Column) bool) change.Content {
	content := change.ContentOf(t.run.Undo.Columns, include)
	for i := range content {
		content[i].Position = t.positions[content[i].Number]
	}
	return content
}

// comparedContent describes the values by which a stored row is told to be as the run left it.
func (t *target) comparedContent() change.Content {
	if t.comparesLoadedOnly() {
		return t.storedContent(func(c batcher.Column) bool { return slices.Contains(t.run.Undo.First.Loaded, c.Name) })
	}
	if t.run.Undo.First != nil {
		return t.withAddedColumns(t.storedContent(change.AllColumns))
	}
	return t.withAddedColumns(t.storedContent(t.isCompared))
}

// comparesLoadedOnly reports whether the run was a first load, and triggers write columns that its files did not.
func (t *target) comparesLoadedOnly() bool {
	first := t.run.Undo.First
	isVolatile := func(c batcher.Column) bool { return !t.isSteady(c) }
	return first != nil && first.Loaded != nil && slices.ContainsFunc(t.definition.Columns, isVolatile)
}

// withAddedColumns makes a value in a column that was added after the run count as an edit.
func (t *target) withAddedColumns(content change.Content) change.Content {
	for i, c := range t.definition.Columns {
		fillsItself := c.Hidden || c.Generated || c.Default != "" || !t.isSteady(c)
		if !fillsItself && !slices.Contains(t.positions, i) {
			content = append(content, change.Part{Position: i, Number: len(t.positions) + i, Type: c.Type})
		}
	}
	return content
}

// lastingKey returns columns that find a row from one transaction to the next, if the run recorded any.
func (t *target) lastingKey() []int {
	isUnusable := func(position int) bool {
		number := slices.Index(t.positions, position)
		return number < 0 || t.isRetyped(number)
	}
	if !slices.ContainsFunc(t.definition.Locator, isUnusable) {
		return t.definition.Locator
	}
	// The index of a collated key may be of no use to a lookup by exact value.
	isCollated := func(position int) bool { return t.definition.Columns[position].Collated }
	for _, key := range t.definition.Keys {
		if !slices.ContainsFunc(key, isUnusable) && !slices.ContainsFunc(key, isCollated) {
			return key
		}
	}
	return nil
}

// appendLocator appends the locator of a stored row that has every column.
func (t *target) appendLocator(dst []batcher.Value, row batcher.Row) []batcher.Value {
	for _, position := range t.definition.Locator {
		dst = append(dst, row.Value(position))
	}
	return dst
}

// restore fills values, which follow the table as it is now, from an old image.
func (t *target) restore(values, old []batcher.Value) {
	clear(values)
	for number, v := range old {
		position := t.positions[number]
		if position < 0 {
			if t.address >= 0 && !v.Missing() {
				values[t.address] = v
			}
			continue
		}
		if !v.Missing() && t.isRetyped(number) && t.definition.Columns[position].Type == batcher.TypeText {
			v = batcher.TextValue(*catalog.Shown(t.run.Undo.Columns[number], v))
		}
		values[position] = v
	}
}

func (t *target) scan(graph *engine.Graph) engine.Stream {
	owned := scope.Recorded(t.run.Scope).Of(t.table)
	return stored.Scan(graph, owned, t.definition, sink.ScanOptions{Columns: t.definition.All()})
}
