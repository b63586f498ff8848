package sqlite

import (
	"slices"
	"strings"
)

// affinity is what SQLite turns a column's values into.
type affinity int

const (
	blobAffinity affinity = iota // nothing
	textAffinity
	realAffinity
	numericAffinity // an integer if the value is whole, else a float if it looks like a number
)

func mentions(declared string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(strings.ToUpper(declared), part) })
}

// affinityOf follows https://www.sqlite.org/datatype3.html, in which INTEGER stores values as NUMERIC does.
func affinityOf(declared string) affinity {
	switch {
	case mentions(declared, "INT"):
		return numericAffinity
	case mentions(declared, "CHAR", "CLOB", "TEXT"):
		return textAffinity
	case declared == "" || mentions(declared, "BLOB"):
		return blobAffinity
	case mentions(declared, "REAL", "FLOA", "DOUB"):
		return realAffinity
	default:
		return numericAffinity
	}
}
