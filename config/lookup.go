package config

import (
	"errors"
	"strings"
)

// Lookup sets a column to a value from the matching row of one of the database's tables.
type Lookup struct {
	// Name is the column to set, and From is where its value comes from, as TABLE.COLUMN.
	Name string `koanf:"name" json:",omitzero"`
	From string `koanf:"from" json:",omitzero"`
	// On lists the columns that must agree, each as NAME, or as OURS=THEIRS.
	On        []string  `koanf:"on" json:",omitzero"`
	Unmatched Unmatched `koanf:"unmatched" json:",omitzero"`
}

// Unmatched says what becomes of a row for which a lookup finds nothing.
type Unmatched string

// UnmatchedReject, the default, rejects the row. UnmatchedNull leaves the column empty. UnmatchedCreate adds a row to
// the lookup's table.
const (
	UnmatchedReject Unmatched = "reject"
	UnmatchedNull   Unmatched = "null"
	UnmatchedCreate Unmatched = "create"
)

func (l *Lookup) validate() error {
	dot := strings.LastIndex(l.From, ".")
	if l.Name == "" || dot < 1 || dot == len(l.From)-1 {
		return errors.New("a lookup needs a name and the TABLE.COLUMN that it comes from, as in category_id=categories.id")
	}
	if len(l.On) == 0 {
		return errors.New("a lookup needs the columns to match (--on OURS=THEIRS)")
	}
	return oneOf("unmatched", l.Unmatched, UnmatchedReject, UnmatchedNull, UnmatchedCreate)
}
