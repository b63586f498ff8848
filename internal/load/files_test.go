package load_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// record is a line of a generated file. Its values are spelt as testdb spells them.
type record struct {
	line   int64
	key    string
	values map[string]string
	bad    bool
}

var valueColumns = []string{"name", "n", "price"}

// randomValue returns a value as a file has it, and as testdb spells it.
func randomValue(r *rand.Rand, column string) (text, spelt string) {
	switch {
	case r.IntN(8) == 0:
		return "", "NULL"
	case column == "n":
		text = strconv.Itoa(r.IntN(3) - 1)
		return text, text
	case column == "price":
		whole := strconv.Itoa(r.IntN(2))
		return whole + ".50", whole + ".5"
	}
	text = oneOf(r, "plain", "a,b", `say "x"`, "two\nlines", "cr\r\nlf", "é"+strings.Repeat("long", r.IntN(2)*1500))
	return text, strconv.Quote(text)
}

// generated is a file of CSV or JSON Lines.
type generated struct {
	path    string
	records []record
	lines   int64
}

// valuePicker returns a key's value in a column, as a file has it and as testdb spells it.
type valuePicker func(key, column string) (text, spelt string)

// randomFile writes a file with up to so many keys. Its records' lines count on from offset.
func randomFile(t *testing.T, r *rand.Rand, keys int, offset int64) generated {
	return fileOf(t, r, keys, offset, func(_, column string) (string, string) { return randomValue(r, column) })
}

// fileOf is randomFile with the values that pick gives.
func fileOf(t *testing.T, r *rand.Rand, keys int, offset int64, pick valuePicker) generated {
	isJSON := r.IntN(3) == 0
	columns := slices.Clone(valueColumns)
	r.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	columns = columns[r.IntN(2):]

	file := generated{path: filepath.Join(t.TempDir(), "feed")}
	var text strings.Builder
	if !isJSON {
		text.WriteString("sku," + strings.Join(columns, ",") + "\n")
		file.lines++
	}
	for i := range 1 + r.IntN(oneOf(r, 4, 2*keys)) {
		rec := record{
			line:   offset + file.lines + 1,
			key:    fmt.Sprint("k", r.IntN(keys)),
			values: map[string]string{},
			bad:    i > 0 && r.IntN(20) == 0,
		}
		line := randomLine(r, rec, columns, isJSON, pick)
		text.WriteString(line)
		file.records = append(file.records, rec)
		file.lines += int64(strings.Count(line, "\n"))
	}
	if err := os.WriteFile(file.path, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return file
}

// randomLine fills in a record's values, and returns its line. In JSON, some are left out.
func randomLine(r *rand.Rand, rec record, columns []string, isJSON bool, pick valuePicker) string {
	cells := []string{rec.key}
	members := []string{fmt.Sprintf(`"sku":%q`, rec.key)}
	for _, column := range columns {
		value, spelt := pick(rec.key, column)
		if rec.bad && column != "name" {
			value = "bad"
		}
		if isJSON && !rec.bad && r.IntN(4) == 0 {
			continue
		}
		member, _ := json.Marshal(value)
		if value == "" {
			member = []byte("null")
		} else if column != "name" && !rec.bad {
			member = []byte(value)
		}
		rec.values[column] = spelt
		cells = append(cells, `"`+strings.ReplaceAll(value, `"`, `""`)+`"`)
		members = append(members, fmt.Sprintf("%q:%s", column, member))
	}
	if isJSON {
		return "{" + strings.Join(members, ",") + "}\n"
	}
	return strings.Join(cells, ",") + "\n"
}
