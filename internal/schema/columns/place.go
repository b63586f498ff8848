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
		v = row.Value(position)
		if v.Kind != batcher.Absent {
			break
		}
	}
	return v
}

// Set gives the column a value in the row that a batch is building. Other spellings of a JSON key become absent.
func (p Place) Set(b *batcher.Batch, v batcher.Value) {
	for _, position := range p {
		b.Set(position, v)
		v = batcher.Value{}
	}
}

// Locate finds the column that a user means: by its header, or by the name that a table would give it.
func Locate(schema *batcher.Schema, name string) Place {
	if !schema.Open {
		if i := Find(fieldsOf(schema), name); i >= 0 {
			return Place{i}
		}
		return nil
	}

	var place Place
	for i, key := range schema.Names {
		if Means(name, key) {
			place = append(place, i)
		}
	}
	// The order of a batch's names depends on where the batch starts, so sort them: the exact key first.
	rank := func(i int) string {
		if schema.Names[i] == name {
			return ""
		}
		return schema.Names[i]
	}
	slices.SortFunc(place, func(a, b int) int { return cmp.Compare(rank(a), rank(b)) })
	return place
}

// LocateAlike is Locate for a column that must exist. In a header, it also takes customerID for customer_id.
func LocateAlike(schema *batcher.Schema, name string) Place {
	if schema.Open {
		return Locate(schema, name)
	}
	if i := findAlike(fieldsOf(schema), name); i >= 0 {
		return Place{i}
	}
	return nil
}

// Means reports whether a user who says name means a JSON key. A later record may have the exact name, so keys
// that often stand beside it do not count: "_id" and "@id" are not "id", and "user_id" is not "user.id".
func Means(name, key string) bool {
	if key == name {
		return true
	}
	if isMarked(name) || isMarked(key) || strings.Contains(name, ".") {
		return strings.EqualFold(name, key)
	}
	return Normalise(name) != "" && Normalise(key) == Normalise(name)
}

// isMarked reports whether a name starts with a sign, as the metadata keys of JSON documents do.
func isMarked(name string) bool { return strings.IndexAny(name, "_@$#") == 0 }

// Spellings returns one of each of the keys that a name means, leaving out those that differ only in case or spaces.
func Spellings(name string, keys []string) []string {
	var meant []string
	for _, key := range keys {
		isAlike := func(other string) bool { return fold(other) == fold(key) }
		if Means(name, key) && !slices.ContainsFunc(meant, isAlike) {
			meant = append(meant, key)
		}
	}
	return meant
}

// fieldsOf names a schema's columns as a new table would.
func fieldsOf(schema *batcher.Schema) []Field {
	headers := newHeaders(schema.Names, true)
	fresh := namer{remembered: map[string]string{}}
	fresh.name(headers, map[string]string{})

	var fields []Field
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
	if strings.EqualFold(name, "null") {
		return fmt.Errorf("there is no column %q (in an expression, write nil for NULL)", name)
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no column %q", name)
	}
	distance := func(other string) int { return levenshtein.Distance(Normalise(name), other, nil) }
	nearest := slices.MinFunc(names, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return fmt.Errorf("there is no column %q: the nearest is %q (the columns are %s)", name, nearest, Quoted(names))
}
