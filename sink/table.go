package sink

import (
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
)

// Table describes a table. The rows given to Write and Bulk have a value for each of its Columns, in order.
type Table struct {
	Columns []batcher.Column
	// Keys are the unique keys, the primary one first, as positions in Columns.
	Keys [][]int
	// Locator finds a row during a transaction. Unless it is Hidden, it also lasts beyond one.
	Locator []int
}

// Quote quotes a name for SQL. Both databases do so in the standard way.
func Quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Index returns the position of the column with this name, or -1.
func (t *Table) Index(name string) int {
	return slices.IndexFunc(t.Columns, func(c batcher.Column) bool { return c.Name == name && !c.Hidden })
}

// Names returns the names of the columns at these positions.
func (t *Table) Names(positions []int) []string {
	names := make([]string, len(positions))
	for i, p := range positions {
		names[i] = t.Columns[p].Name
	}
	return names
}

// KeyOn returns the unique key that has exactly these columns, in any order, or nil.
func (t *Table) KeyOn(positions []int) []int {
	for _, key := range t.Keys {
		if slices.Equal(slices.Sorted(slices.Values(key)), slices.Sorted(slices.Values(positions))) {
			return key
		}
	}
	return nil
}

// All returns the position of every column.
func (t *Table) All() []int {
	all := make([]int, len(t.Columns))
	for i := range all {
		all[i] = i
	}
	return all
}

// Op is a change to one row. Its number is stored in undo data and must not change.
type Op int64

// The changes.
const (
	Insert Op = iota + 1 // Absent values take their defaults
	Update               // Absent values stay as they are
	Delete
)

// OpOf returns a change's Op. A change is a row with a value for each column,
// then the Op, then the present values of the Locator unless it is an Insert.
func (t *Table) OpOf(change batcher.Row) Op { return Op(change.Value(len(t.Columns)).Int()) }

// LocatorAt returns where a change holds part i of the Locator.
func (t *Table) LocatorAt(i int) int { return len(t.Columns) + 1 + i }
