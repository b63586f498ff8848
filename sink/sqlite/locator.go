package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// rowIDNames each mean the rowid, unless the table has a column of that name.
var rowIDNames = []string{"_rowid_", "rowid", "oid"}

// locateRowID gives a table with rowids its Locator. Primary are the columns of its primary key.
func (t *table) locateRowID(ctx context.Context, d *sink.Definition, primary []int) error {
	primaryHasIndex := len(t.indexes) > 0 && t.indexes[0].isPrimary
	if len(primary) == 1 && !primaryHasIndex {
		// A primary key with no index of its own is the rowid, for which NULL asks for the next number.
		d.Locator = primary
		d.Keys = append([][]int{primary}, d.Keys...)
		d.Columns[primary[0]].Default = "NULL"
		return nil
	}

	for _, name := range rowIDNames {
		if findColumn(d, name) < 0 {
			d.Locator = []int{len(d.Columns)}
			d.Columns = append(d.Columns, batcher.Column{Name: name, Type: batcher.TypeInteger, Hidden: true, Restorable: true})
			return nil
		}
	}
	return t.locateByFullKey(ctx, d)
}

// locateByFullKey is for a table whose rowids SQL cannot name. It takes a unique key in which no row has a NULL.
func (t *table) locateByFullKey(ctx context.Context, d *sink.Definition) error {
	isGenerated := func(position int) bool { return d.Columns[position].Generated }
	for _, index := range t.indexes {
		if !index.isPlain() || slices.ContainsFunc(index.columns(), isGenerated) {
			continue
		}
		hasNull := strings.Join(quote.Names(d, index.columns()), " IS NULL OR ") + " IS NULL"
		nulls, err := sink.Rows(ctx, t.tx.conn, fmt.Sprintf("SELECT 1 FROM %s WHERE %s LIMIT 1", t.Quoted(), hasNull))
		if err != nil {
			return err
		}
		if len(nulls) == 0 {
			t.locateBy(d, index)
			return nil
		}
	}
	if t.tx.conn.readOnly {
		return nil // It can still be read, as a view can.
	}
	return fmt.Errorf("the rows of table %s cannot be told apart: its columns _rowid_, rowid and oid hide SQLite's own "+
		"rowid, and it has no unique key without NULLs (rename one of those columns, or add such a key)", t.name)
}

func (t *table) locateBy(d *sink.Definition, index uniqueIndex) {
	t.locatingIndex = &index
	d.Locator = index.columns()
	for _, position := range d.Locator {
		d.Columns[position].NotNull = true
	}
}

// isLocated returns a condition that the row called t has the locator that is in the parameters. It compares them as
// the index does, since the column's own collation could match several rows, or be of no use to the index.
func (t *table) isLocated(d *sink.Definition) string {
	names := quote.Names(d, d.Locator)
	if t.locatingIndex == nil {
		return "t." + names[0] + " = ?"
	}
	conditions := make([]string, len(names))
	for i, term := range t.locatingIndex.terms {
		conditions[i] = term.sql("t."+names[i]) + " = ?"
	}
	return strings.Join(conditions, " AND ")
}
