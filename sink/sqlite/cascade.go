package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (t *table) Cascade(ctx context.Context, d *sink.Definition, locators []batcher.Row) (sink.CascadeEffect, error) {
	foreignKeys, err := t.cascadingKeys(ctx, d)
	if err != nil {
		return sink.CascadeEffect{}, err
	}

	var effect sink.CascadeEffect
	for _, key := range foreignKeys {
		parents, err := t.findParents(d, key, locators)
		if err != nil {
			return sink.CascadeEffect{}, err
		}
		if key.deletesOwnRows {
			effect.Parents = append(effect.Parents, parents...)
		} else if len(parents) > 0 {
			effect.Table = key.child
		}
	}
	return effect, nil
}

// foreignKey is one through which deleting a row changes other rows.
type foreignKey struct {
	// child is the table that has the key, and id tells the key from that table's others.
	child string
	id    int64
	// join has a condition for each column, on tables called t and child.
	join []string
	// deletesOwnRows is set if the child is the table itself, and its rows are deleted with their parent.
	deletesOwnRows bool
}

func (t *table) cascadingKeys(ctx context.Context, d *sink.Definition) ([]*foreignKey, error) {
	// There is a row for each column of each key, and those of one key come together.
	rows, err := t.ask(ctx, "cascades")
	if err != nil {
		return nil, err
	}

	var keys []*foreignKey
	var key *foreignKey
	for _, row := range rows {
		child := row.Value(0).String()
		id := row.Value(1).Int()
		if key == nil || key.child != child || key.id != id {
			key = &foreignKey{child: child, id: id, deletesOwnRows: isTrue(row.Value(4))}
			keys = append(keys, key)
		}

		childColumn := row.Value(2).String()
		parentColumn := row.Value(3).String()
		// A foreign key that names no columns means the primary key.
		if part := len(key.join); parentColumn == "" && len(d.Keys) > 0 && part < len(d.Keys[0]) {
			parentColumn = d.Columns[d.Keys[0][part]].Name
		}
		key.join = append(key.join, fmt.Sprintf("t.%s = child.%s", quote.Name(parentColumn), quote.Name(childColumn)))
	}
	return keys, nil
}

// findParents returns the positions of the located rows to which other rows refer by a foreign key.
func (t *table) findParents(d *sink.Definition, key *foreignKey, locators []batcher.Row) ([]int, error) {
	join := strings.Join(key.join, " AND ")
	if key.deletesOwnRows {
		join += " AND " + quote.Distinct(d, "t", "child")
	}
	children := fmt.Sprintf("SELECT 1 FROM %s child WHERE %s", quote.Name(key.child), join)
	query := fmt.Sprintf("SELECT 1 FROM %s t WHERE %s AND EXISTS (%s)", t.Quoted(), matching(d, d.Locator), children)
	found, err := t.queryEach(query, locators, len(d.Locator))
	if err != nil {
		return nil, err
	}
	defer found.Release()

	var positions []int
	for _, row := range found.Rows {
		positions = append(positions, int(row.Line()))
	}
	return positions, nil
}
