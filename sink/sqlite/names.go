package sqlite

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// appendFolded appends a text in lower case. SQLite ignores the case of ASCII letters only, in names and under NOCASE.
func appendFolded(dst, text []byte) []byte {
	for _, c := range text {
		if 'A' <= c && c <= 'Z' {
			c += 'a' - 'A'
		}
		dst = append(dst, c)
	}
	return dst
}

// foldName gives the names of one table or column one spelling.
func foldName(name string) string { return string(appendFolded(nil, []byte(name))) }

func sameName(a, b string) bool { return len(a) == len(b) && foldName(a) == foldName(b) }

// findColumn returns the position of the column that a name means in SQL, or -1.
func findColumn(d *sink.Definition, name string) int {
	return slices.IndexFunc(d.Columns, func(c batcher.Column) bool { return sameName(c.Name, name) })
}

func findColumns(d *sink.Definition, names []string) []int {
	positions := make([]int, len(names))
	for i, name := range names {
		positions[i] = findColumn(d, name)
	}
	return positions
}
