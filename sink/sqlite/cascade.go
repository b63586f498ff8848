package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (t *table) Cascade(ctx context.Context, d *sink.Definition, changes []sink.Change) (sink.CascadeEffect, error) {
	var effect sink.CascadeEffect
	for _, key := range t.fromChildren {
		to := findColumns(d, key.to)
		reaching := slices.DeleteFunc(slices.Clone(changes), func(c sink.Change) bool { return !reaches(c, to) })
		if len(reaching) == 0 {
			continue
		}
		if err := t.expectSearches(ctx, d, key, len(reaching)); err != nil {
			return effect, err
		}

		var harms bool
		var err error
		switch {
		case reaching[0].Op == sink.Update:
			harms, err = t.updatesHarm(ctx, d, key, reaching)
		case key.onDelete == cascade && key.isSelfReference():
			effect.References, err = t.appendReferences(effect.References, d, key, changes)
		case key.onDelete.changesRows():
			harms, err = t.haveChildren(d, key, changes)
		}
		if err != nil {
			return effect, err
		}
		if harms && effect.Table == "" {
			effect.Table = key.child
		}
	}
	return effect, context.Cause(ctx)
}

// reaches reports whether a change deletes a row, or sets any of these columns.
func reaches(c sink.Change, columns []int) bool {
	isSet := func(position int) bool { return c.Values.Value(position).Kind != batcher.Absent }
	return c.Op == sink.Delete || slices.ContainsFunc(columns, isSet)
}

func (t *table) haveChildren(d *sink.Definition, key *foreignKey, deletes []sink.Change) (bool, error) {
	locators := make([]batcher.Row, len(deletes))
	for i, c := range deletes {
		locators[i] = c.Locator
	}
	found, err := t.statements.queryEach(t.selectChildren(d, key, "1", 1), locators, len(d.Locator))
	if err != nil {
		return false, err
	}
	defer found.Release()
	return len(found.Rows) > 0, nil
}

// appendReferences appends the rows that some deletes would take with them by a key from the table to itself.
func (t *table) appendReferences(
	references []sink.Reference, d *sink.Definition, key *foreignKey, deletes []sink.Change,
) ([]sink.Reference, error) {
	positions := make(map[string]int, len(deletes))
	for i, c := range deletes {
		positions[locatorText(c.Locator)] = i
	}
	// A row with as many children as there are deletes has one that stays, so the rest do not matter.
	query := t.selectChildren(d, key, qualified("child", d.Names(d.Locator)), len(deletes))
	for parent, c := range deletes {
		children, err := t.statements.queryEach(query, []batcher.Row{c.Locator}, len(d.Locator))
		if err != nil {
			return nil, err
		}
		someStay := false
		for _, row := range children.Rows {
			if child, isDeleted := positions[locatorText(row)]; isDeleted {
				references = append(references, sink.Reference{Parent: parent, Child: child})
			} else {
				someStay = true
			}
		}
		children.Release()
		if someStay {
			references = append(references, sink.Reference{Parent: parent, Child: -1})
		}
	}
	return references, nil
}

func locatorText(locator batcher.Row) string {
	var text []byte
	for _, v := range locator.AppendValues(nil, locator.Width()) {
		text = fmt.Appendf(text, "%d%q", v.Kind, v)
	}
	return string(text)
}

// updatesHarm reports whether giving rows other keys would cut their children off. A child that follows its parent's
// key also follows it back, unless the key becomes NULL.
func (t *table) updatesHarm(
	ctx context.Context, d *sink.Definition, key *foreignKey, updates []sink.Change,
) (bool, error) {
	if !key.onUpdate.changesRows() {
		return false, nil
	}
	cutsOff, err := t.tx.updateCutsOff(ctx, key, nil)
	if err != nil {
		return false, err
	}
	to := findColumns(d, key.to)
	for _, c := range updates {
		old, err := t.referredValues(d, key, c.Locator)
		if err != nil {
			return false, err
		}
		for i := range old {
			v := c.Values.Value(to[i])
			if v.Kind == batcher.Null || cutsOff && v.Kind != batcher.Absent && !v.Same(old[i]) {
				return true, nil
			}
		}
	}
	return false, nil
}

// updateCutsOff reports whether a key, or one that it passes an update on to, sets NULL or a default.
// The path has the keys that the update came by, since they can form a ring.
func (tx *transaction) updateCutsOff(ctx context.Context, key *foreignKey, path []*foreignKey) (bool, error) {
	if key.onUpdate != cascade {
		return key.onUpdate.changesRows(), nil
	}
	if slices.ContainsFunc(path, func(k *foreignKey) bool { return k.child == key.child && k.id == key.id }) {
		return false, nil
	}
	further, err := tx.foreignKeys(ctx, key.child)
	if err != nil {
		return false, err
	}
	isUpdated := func(name string) bool {
		return slices.ContainsFunc(key.from, func(updated string) bool { return sameName(updated, name) })
	}
	for _, next := range further {
		if !sameName(next.parent, key.child) || !slices.ContainsFunc(next.to, isUpdated) {
			continue
		}
		if cutsOff, err := tx.updateCutsOff(ctx, next, append(path, key)); cutsOff || err != nil {
			return cutsOff, err
		}
	}
	return false, nil
}
