package sqlite

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// foreignKeyFailure is all that SQLite says, so this file finds the key, the column and the value.
const foreignKeyFailure = "FOREIGN KEY constraint failed"

// explainViolation returns the outcome of a change that a foreign key has refused.
func (t *table) explainViolation(d *sink.Definition, change *sink.Change) (sink.Outcome, error) {
	if change.Op != sink.Delete {
		reason, err := t.findMissingParent(d, change)
		if reason != "" || err != nil {
			return sink.Outcome{Refusal: foreignKeyFailure + ": " + reason, LacksParent: true}, err
		}
	}
	if change.Op != sink.Insert {
		reason, err := t.findRemainingChild(d, change)
		if reason != "" || err != nil {
			return sink.Outcome{Refusal: foreignKeyFailure + ": " + reason}, err
		}
	}
	// The key is on a generated column, or in a table that a trigger or another key has reached.
	return sink.Outcome{Refusal: foreignKeyFailure, LacksParent: change.Op != sink.Delete}, nil
}

func (t *table) findMissingParent(d *sink.Definition, change *sink.Change) (string, error) {
	for _, key := range t.toParents {
		from := findColumns(d, key.from)
		if change.Op == sink.Update && !reaches(*change, from) {
			continue
		}
		values, err := t.newValues(d, change, from)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(values, batcher.Value.Missing) {
			continue
		}
		if key.isSelfReference() && slices.EqualFunc(values, findColumns(d, key.to), func(v batcher.Value, to int) bool {
			return v.Same(change.Values.Value(to))
		}) {
			continue // The row is its own parent.
		}

		query := fmt.Sprintf("SELECT 1 FROM %s t WHERE (%s) = (%s)",
			quote.Name(key.parent), qualified("t", key.to), placeholders(len(values)))
		parent, err := t.statements.queryRow(query, values)
		if parent == nil || err != nil {
			return key.lacksParent(values), err
		}
	}
	return "", nil
}

// newValues returns what some columns would hold after an insert or an update.
func (t *table) newValues(d *sink.Definition, change *sink.Change, columns []int) ([]batcher.Value, error) {
	values := make([]batcher.Value, len(columns))
	for i, position := range columns {
		values[i] = change.Values.Value(position)
		var found []batcher.Value
		var err error
		switch {
		case values[i].Kind != batcher.Absent:
		case change.Op == sink.Update:
			query := t.selectWhere(d, []int{position}, t.isLocated(d))
			found, err = t.statements.queryRow(query, change.Locator.AppendValues(nil, len(d.Locator)))
		case d.Columns[position].Default != "":
			// A default that is a bare word is no expression. Its value then stays unknown.
			found, _ = t.statements.queryRow("SELECT "+d.Columns[position].Default, nil)
		}
		if err != nil {
			return nil, err
		}
		if found != nil {
			values[i] = found[0]
		}
	}
	return values, nil
}

func (t *table) findRemainingChild(d *sink.Definition, change *sink.Change) (string, error) {
	for _, key := range t.fromChildren {
		does := key.onDelete
		if change.Op == sink.Update {
			does = key.onUpdate
		}
		if does.changesRows() || !reaches(*change, findColumns(d, key.to)) {
			continue
		}
		values, err := t.referredValues(d, key, change.Locator)
		if values != nil || err != nil {
			return fmt.Sprintf("%s still refers to %s in %s",
				columnsOf(key.child, key.from), shown(values), columnsOf(t.name, key.to)), err
		}
	}
	return "", nil
}

// Check names a row with no parent, in or below the tables that are open. SQLite itself only counts them.
func (tx *transaction) Check(ctx context.Context) error {
	if !tx.conn.engine.HasDeferredViolations() {
		return nil
	}
	const failure = "a deferred " + foreignKeyFailure
	for _, name := range slices.Sorted(maps.Keys(tx.tables)) {
		t := tx.tables[name]
		for _, key := range slices.Concat(t.toParents, t.fromChildren) {
			orphan, err := tx.statements.queryRow(key.selectOrphan(), nil)
			if err == nil && orphan != nil {
				return fmt.Errorf("%s: %s", failure, key.lacksParent(orphan))
			}
		}
	}
	return errors.Join(errors.New(failure), context.Cause(ctx))
}

func (k *foreignKey) selectOrphan() string {
	var conditions []string
	for _, name := range k.from {
		conditions = append(conditions, "child."+quote.Name(name)+" IS NOT NULL")
	}
	return fmt.Sprintf("SELECT %s FROM %s child WHERE %s AND NOT EXISTS (SELECT 1 FROM %s t WHERE %s) LIMIT 1",
		qualified("child", k.from), quote.Name(k.child), strings.Join(conditions, " AND "), quote.Name(k.parent), k.join())
}

func (k *foreignKey) lacksParent(values []batcher.Value) string {
	return fmt.Sprintf("%s is %s, which is not in %s",
		columnsOf(k.child, k.from), shown(values), columnsOf(k.parent, k.to))
}

func columnsOf(table string, names []string) string {
	return table + "(" + strings.Join(names, ", ") + ")"
}

// shown quotes the start of each value, for a message.
func shown(values []batcher.Value) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = fmt.Sprintf("%.60q", v)
	}
	return strings.Join(texts, ", ")
}
