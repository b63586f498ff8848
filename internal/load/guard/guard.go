// Package guard is the fifth phase of a load. It judges a run by its counts, and refuses one that looks like an
// accident: too many bad rows, deletes or updates. It needs no database.
package guard

import (
	"github.com/dustin/go-humanize/english"
)

// With no limit given, a run is refused once it is past both a number of rows and a share of them.
const (
	freeRows      = 10
	rejectPercent = 5
	deletePercent = 10
)

// Verdict is for a run that may go on.
type Verdict struct {
	// Delete is set if the missing rows are to be deleted.
	Delete bool
	// Note says why they are not, if that needs saying.
	Note string
	// Rejects lets the writing stop as soon as the database has refused too many rows.
	Rejects RejectLimit
}

func rows(n int64) string { return english.Plural(int(n), "row", "") }

// describe names the rows that a run owns.
func describe(table, scope string) string {
	if scope == "" {
		return "table " + table
	}
	return "scope " + scope + " of table " + table
}
