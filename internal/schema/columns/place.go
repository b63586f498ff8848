package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/loader/loader/batcher"
)

// Place is where the rows of one schema hold a column. JSON records may spell
// a key in several ways, so there can be several positions; or none.
type Place []int

// Value returns the first of the place's values that the row has.
func (p Place) Value(row batcher.Row) (v batcher.Value) {
	for _, position := range p {
		if v = row.Value(position); v.Kind != batcher.Absent {
			break
		}
	}
	return v
}

// Locate finds the column that a user means: by its header, or by the name that a table would give it.
func Locate(schema *batcher.Schema, name string) (place Place) {
	if !schema.Open {
		if i := Find(fieldsOf(schema), name); i >= 0 {
			return Place{i}
		}
		return nil
	}
	for i, key := range schema.Names {
		if Means(name, key) {
			place = append(place, i)
		}
	}
	// The order of a batch's names depends on where it starts, so it must not count.
	rank := func(i int) string {
		if schema.Names[i] == name {
			return ""
		}
		return schema.Names[i]
	}
	slices.SortFunc(place, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	return place
}

// Means reports whether a user who says name means a JSON key. Any record may yet bring the very key, so
// one that is likely to live beside it is no spelling of it: _id and @id are not id, nor is user_id user.id.
func Means(name, key string) bool {
	if key == name {
		return true
	}
	if isMarked(name) || isMarked(key) || strings.Contains(name, ".") {
		return strings.EqualFold(name, key)
	}
	return Normalise(name) != "" && Normalise(key) == Normalise(name)
}

func isMarked(name string) bool { return strings.IndexAny(name, "_@$#") == 0 }

// Spellings returns one of each of the keys that a name means, leaving out those that differ only in case or spaces.
func Spellings(name string, keys []string) (meant []string) {
	for _, key := range keys {
		if Means(name, key) && !slices.ContainsFunc(meant, func(other string) bool { return fold(other) == fold(key) }) {
			meant = append(meant, key)
		}
	}
	return meant
}

func fieldsOf(schema *batcher.Schema) (fields []Field) {
	headers := newHeaders(schema.Names, true)
	(&namer{remembered: map[string]string{}}).name(headers, map[string]string{})
	for _, h := range headers {
		fields = append(fields, Field{Name: h.column, Header: h.text})
	}
	return fields
}

// NoColumn says that there is no such column among the headers, and which is nearest.
func NoColumn(name string, headers []string) error {
	var names []string
	for _, f := range fieldsOf(&batcher.Schema{Names: headers}) {
		if isMarked(f.Header) || strings.Contains(f.Header, ".") || strings.Trim(f.Header, "_") == f.Name {
			f.Name = f.Header
		}
		names = append(names, f.Name)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no column %q", name)
	}
	distance := func(other string) int { return levenshtein.Distance(Normalise(name), other, nil) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return fmt.Errorf("there is no column %q: the nearest is %q (the columns are %s)", name, nearest, Quoted(names))
}
