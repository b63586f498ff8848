package load_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
)

// record is a line of a generated file. Its values are spelt as testdb spells them.
type record struct {
	line   int64
	key    string
	values map[string]string
	bad    bool
}

var valueColumns = []string{"name", "n", "price"}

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
	text = []string{"plain", "a,b", `say "x"`, "two\nlines", "cr\r\nlf", "é" + strings.Repeat("long", r.IntN(2)*1500)}[r.IntN(6)]
	return text, strconv.Quote(text)
}

// randomFile writes CSV or JSON Lines, and returns its records with their lines counted from offset.
func randomFile(t *testing.T, r *rand.Rand, keys int, offset int64) (path string, records []record, lines int64) {
	isJSON, columns := r.IntN(3) == 0, slices.Clone(valueColumns)
	r.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	columns = columns[r.IntN(2):]
	var text strings.Builder
	if !isJSON {
		text.WriteString("sku," + strings.Join(columns, ",") + "\n")
		lines++
	}
	for i := range 1 + r.IntN([]int{4, 2 * keys}[r.IntN(2)]) {
		rec := record{line: offset + lines + 1, key: fmt.Sprint("k", r.IntN(keys)), values: map[string]string{}, bad: i > 0 && r.IntN(20) == 0}
		cells, members := []string{rec.key}, []string{fmt.Sprintf(`"sku":%q`, rec.key)}
		for _, column := range columns {
			value, spelt := randomValue(r, column)
			if rec.bad && column != "name" {
				value = "bad"
			}
			if isJSON && !rec.bad && r.IntN(4) == 0 {
				continue
			}
			member, _ := json.Marshal(value)
			switch {
			case value == "":
				member = []byte("null")
			case column != "name" && !rec.bad:
				member = []byte(value)
			}
			rec.values[column] = spelt
			cells, members = append(cells, `"`+strings.ReplaceAll(value, `"`, `""`)+`"`), append(members, fmt.Sprintf("%q:%s", column, member))
		}
		line := strings.Join(cells, ",") + "\n"
		if isJSON {
			line = "{" + strings.Join(members, ",") + "}\n"
		}
		text.WriteString(line)
		records, lines = append(records, rec), lines+int64(strings.Count(line, "\n"))
	}
	path = filepath.Join(t.TempDir(), "feed")
	if err := os.WriteFile(path, []byte(text.String()), 0o644); err != nil {
		t.Fatal(err)
	}
	return path, records, lines
}

// model is a table as the simplest program would keep it.
type model []modelRow

type modelRow struct {
	key       string
	values    map[string]string
	line, run int64
}

func (row modelRow) content() string {
	text := strconv.Quote(row.key)
	for _, column := range valueColumns {
		value, ok := row.values[column]
		if !ok {
			value = "NULL"
		}
		text += " " + value
	}
	return text
}

func (m model) rows(stamped bool) (rows []string) {
	for _, row := range m {
		if rows = append(rows, row.content()); stamped {
			rows[len(rows)-1] += fmt.Sprint(" ", row.line, " ", row.run)
		}
	}
	slices.Sort(rows)
	return rows
}

// apply applies the records one by one, in order.
func (m model) apply(records []record, mode config.Mode, keyed bool, run int64) (next model, counts catalog.Counts, rejected []int64) {
	counts.Read = int64(len(records))
	if next = slices.Clone(m); !keyed && mode == config.Replace {
		next, counts.Deleted = nil, int64(len(m))
	}
	places, named, touched := map[string]int{}, map[string]bool{}, map[int]bool{}
	for i := 0; i < len(next) && keyed; i++ {
		places[next[i].key] = i
	}
	had := len(next)
	for _, rec := range records {
		at, found := places[rec.key]
		if named[rec.key] = true; rec.bad || found && mode == config.Append {
			rejected = append(rejected, rec.line)
			continue
		}
		if !found {
			if at, next = len(next), append(next, modelRow{key: rec.key}); keyed {
				places[rec.key] = at
			}
		}
		values := maps.Collect(maps.All(next[at].values))
		maps.Copy(values, rec.values)
		if next[at] = (modelRow{rec.key, values, rec.line, run}); touched[at] {
			counts.Duplicates++
		}
		touched[at] = true
	}
	for at := range touched {
		switch {
		case at >= had:
			counts.Inserted++
		case next[at].content() == m[at].content():
			next[at] = m[at]
			counts.Unchanged++
		default:
			counts.Updated++
		}
	}
	if before := len(next); keyed && (mode == config.Sync || mode == config.Replace) {
		next = slices.DeleteFunc(next, func(row modelRow) bool { return !named[row.key] })
		counts.Deleted = int64(before - len(next))
	}
	counts.Rejected = int64(len(rejected))
	return next, counts, rejected
}
