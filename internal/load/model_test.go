package load_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
)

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
		text += " " + cmp.Or(row.values[column], "NULL")
	}
	return text
}

// rows spells the rows as testdb does, sorted, and with _line and _run if the table has those.
func (m model) rows(withSystem bool) []string {
	var rows []string
	for _, row := range m {
		text := row.content()
		if withSystem {
			text += fmt.Sprint(" ", row.line, " ", row.run)
		}
		rows = append(rows, text)
	}
	slices.Sort(rows)
	return rows
}

// modelRun is what a run should do.
type modelRun struct {
	table    model
	counts   catalog.Counts
	rejected []int64
}

// apply applies the records one by one, in order.
func (m model) apply(records []record, mode config.Mode, keyed bool, run int64) modelRun {
	result := modelRun{table: slices.Clone(m), counts: catalog.Counts{Read: int64(len(records))}}
	if !keyed && mode == config.Replace {
		result.table = nil
		result.counts.Deleted = int64(len(m))
	}
	had := len(result.table)

	named := map[string]bool{}
	touched := map[int]bool{}
	for _, rec := range records {
		named[rec.key] = true
		at := slices.IndexFunc(result.table, func(row modelRow) bool { return keyed && row.key == rec.key })
		if rec.bad || at >= 0 && mode == config.Append {
			result.rejected = append(result.rejected, rec.line)
			continue
		}
		if at < 0 {
			at = len(result.table)
			result.table = append(result.table, modelRow{})
		}
		values := maps.Collect(maps.All(result.table[at].values))
		maps.Copy(values, rec.values)
		result.table[at] = modelRow{key: rec.key, values: values, line: rec.line, run: run}
		if touched[at] {
			result.counts.Duplicates++
		}
		touched[at] = true
	}
	result.counts.Rejected = int64(len(result.rejected))

	for at := range touched {
		switch {
		case at >= had:
			result.counts.Inserted++
		case result.table[at].content() == m[at].content():
			result.table[at] = m[at]
			result.counts.Unchanged++
		default:
			result.counts.Updated++
		}
	}
	if keyed && (mode == config.Sync || mode == config.Replace) {
		before := len(result.table)
		result.table = slices.DeleteFunc(result.table, func(row modelRow) bool { return !named[row.key] })
		result.counts.Deleted = int64(before - len(result.table))
	}
	return result
}
