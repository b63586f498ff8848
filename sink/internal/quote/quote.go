// Package quote writes lists of columns into SQL.
package quote

import (
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Columns joins what format makes of each column, given its place in the list and its quoted name.
func Columns(t *sink.Table, positions []int, separator string, format func(i int, name string, c batcher.Column) string) string {
	parts := make([]string, len(positions))
	for i, p := range positions {
		parts[i] = format(i, sink.Quote(t.Columns[p].Name), t.Columns[p])
	}
	return strings.Join(parts, separator)
}

// List joins the columns' quoted names with commas.
func List(t *sink.Table, positions []int) string {
	return Columns(t, positions, ", ", func(_ int, name string, _ batcher.Column) string { return name })
}

// Distinct returns a condition that two aliases of the table stand for different rows.
func Distinct(t *sink.Table, a, b string) string {
	return "(" + Columns(t, t.Locator, " OR ", func(_ int, name string, _ batcher.Column) string { return a + "." + name + " <> " + b + "." + name }) + ")"
}
