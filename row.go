package loader

import (
	"github.com/loader/loader/internal/pipeline/stage/gofunc"
)

// Row is the row that MapFunc's function is called for. It is valid only during that call, and only on its goroutine.
// The strings that it returns can be kept.
//
// Columns are found as expressions find them, so "unit_price" finds the header "Unit Price".
type Row struct{ row *gofunc.Row }

// Get returns a column's text, or "" if IsNull is true of it. A nested JSON value comes as JSON.
//
// Asking for a column that a CSV file lacks, or that no JSON record has, fails the action, unless the column has
// been set in this row.
func (r Row) Get(column string) string {
	text, _ := r.row.Get(column)
	return text
}

// IsNull reports whether a column is NULL, as an empty cell is, or the record omits it. It finds the column
// as Get does.
func (r Row) IsNull(column string) bool {
	_, hasValue := r.row.Get(column)
	return !hasValue
}

// Set gives a column a text, which is read as a cell of a CSV file is: "12.50" is a number, and "" is NULL.
//
// A new name adds a column. New columns come after the others, in the order in which the rows first set them.
// A row in which one is not set omits it, as a JSON record can, so a load keeps that row's stored value.
func (r Row) Set(column, text string) { r.row.Set(column, text) }

// SetNull sets a column to NULL. Like Set, it can add the column.
func (r Row) SetNull(column string) { r.row.Set(column, "") }

// Line returns the line of its file on which the row starts, counting from 1.
func (r Row) Line() int64 { return r.row.Line() }
