package columns

import (
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
)

// Field is a column that the files have. Rows hold its value at its position among the fields.
type Field struct {
	Name   string // of the column
	Header string // as the first file that had it wrote it
	Since  int64  // the line on which it first appeared
	// Type comes from the first file that had the field. It is "" if that file's format has no types.
	Type   batcher.Type
	Former string // another header that the column had, if this one is new
}

// Unnamed reports whether the field's header is blank, as a delimiter at the end of each line makes it.
func (f Field) Unnamed() bool { return strings.TrimSpace(f.Header) == "" }

// Renamed reports whether the field's name had to be numbered.
func (f Field) Renamed() bool {
	base := Normalise(f.Header)
	return base != "" && Normalise(f.Name) != base
}

// Find returns the position of the field that a user means by name, or -1.
func Find(fields []Field, name string) int {
	normal := Normalise(name)
	rules := []func(Field) bool{
		func(f Field) bool { return f.Name == name },
		func(f Field) bool { return f.Header == name },
		func(f Field) bool { return Normalise(f.Name) == normal },
	}
	for _, matches := range rules {
		if i := slices.IndexFunc(fields, matches); i >= 0 {
			return i
		}
	}
	return -1
}
