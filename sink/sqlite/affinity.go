package sqlite

import "strings"

// affinity is what SQLite turns a column's values into.
type affinity int

const (
	// blobAffinity leaves values as they are.
	blobAffinity affinity = iota
	textAffinity
	realAffinity
	// numericAffinity makes whatever looks like a number an integer if it is whole, or else a float.
	numericAffinity
)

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

// mentions reports whether a declared type, in any case, contains one of these upper-case parts.
func mentions(declared string, parts ...string) bool {
	upper := strings.ToUpper(declared)
	for _, part := range parts {
		if strings.Contains(upper, part) {
			return true
		}
	}
	return false
}
