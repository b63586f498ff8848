package printing

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/loader/loader/config"
)

// table is the naive model: rows of text, in which the first column is k and the second a number, a blank or x.
type table struct {
	names    []string
	rows     [][]string
	rejected int64
}

func (t *table) csv() string {
	lines := []string{strings.Join(t.names, ",")}
	for _, row := range t.rows {
		lines = append(lines, strings.Join(row, ","))
	}
	return strings.Join(lines, "\n") + "\n"
}

// jsonLines writes a table that has only its first two columns.
func (t *table) jsonLines() string {
	var text strings.Builder
	for _, row := range t.rows {
		number := cmp.Or(strings.Replace(row[1], "x", `"x"`, 1), "null")
		fmt.Fprintf(&text, "{\"k\":%q,%q:%s}\n", row[0], t.names[1], number)
	}
	return strings.ReplaceAll(text.String(), `""`, "null")
}

// onNumber applies a stage that reads the second column as a number. Apply returns nil to drop the row.
func (t *table) onNumber(apply func(row []string, n int, blank bool) []string) {
	var kept [][]string
	for _, row := range t.rows {
		n, err := strconv.Atoi(row[1])
		if err != nil && row[1] != "" {
			t.rejected++
			continue
		}
		if result := apply(slices.Clone(row), n, row[1] == ""); result != nil {
			kept = append(kept, result)
		}
	}
	t.rows = kept
}

// maker makes a random graph, and works out its result.
type maker struct {
	*rand.Rand
	folder  string
	columns int
}

func (m *maker) newName() string {
	m.columns++
	return fmt.Sprint("c", m.columns)
}

// source writes one or two files. A join's side gets no bad rows, since they would fail the run.
func (m *maker) source(rows int, isSide bool) (config.Input, *table) {
	t := &table{names: []string{"k", m.newName()}}
	keys := 1 + m.IntN(3*rows+1)
	var input config.Input
	for range 1 + m.IntN(2) {
		file := table{names: t.names}
		for range 1 + m.IntN(rows) {
			row := []string{fmt.Sprint("k", m.IntN(keys)), strconv.Itoa(m.IntN(40) - 9)}
			if odd := m.IntN(30); odd < 2 && len(file.rows) > 0 {
				row[odd] = ""
			} else if odd == 2 && !isSide {
				row[1] = "x"
			}
			file.rows = append(file.rows, row)
		}

		text := file.csv()
		if m.IntN(3) == 0 {
			text = file.jsonLines()
		}
		path := filepath.Join(m.folder, m.newName())
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			panic(err)
		}
		input.Files = append(input.Files, path)
		t.rows = append(t.rows, file.rows...)
	}
	return input, t
}

// graph makes an input with stages. Depth is the number of joins whose side it is.
func (m *maker) graph(rows, depth int) (config.Input, *table) {
	input, t := m.source(rows, depth > 0)
	for range m.IntN(6 - 2*depth) {
		input.Stages = append(input.Stages, m.stage(t, depth)...)
	}
	return input, t
}

func (m *maker) stage(t *table, depth int) []config.Stage {
	kinds := 7
	if depth >= 2 {
		kinds = 5 // Joins nest no deeper.
	}
	switch m.IntN(kinds) {
	case 0:
		return m.filter(t)
	case 1:
		return m.compute(t)
	case 2:
		return m.renameAndDrop(t)
	case 3:
		return m.sort(t)
	case 4:
		return m.partition(t)
	case 5:
		return m.join(t, depth, config.LeftJoin)
	default:
		return m.join(t, depth, config.InnerJoin)
	}
}

func (m *maker) filter(t *table) []config.Stage {
	t.onNumber(func(row []string, n int, blank bool) []string {
		if blank || n <= 0 {
			return nil
		}
		return row
	})
	return []config.Stage{{Filter: t.names[1] + " > 0"}}
}

func (m *maker) compute(t *table) []config.Stage {
	assignment := config.Assignment{Name: m.newName(), Value: "2 * " + t.names[1] + " - 1"}
	t.names = append(t.names, assignment.Name)
	t.onNumber(func(row []string, n int, blank bool) []string {
		if blank {
			return append(row, "")
		}
		return append(row, strconv.Itoa(2*n-1))
	})
	return []config.Stage{{Map: []config.Assignment{assignment}}}
}

func (m *maker) renameAndDrop(t *table) []config.Stage {
	renaming := config.Assignment{Name: t.names[1], Value: m.newName()}
	t.names[1] = renaming.Value
	stages := []config.Stage{{Rename: []config.Assignment{renaming}}}
	if len(t.names) <= 2 {
		return stages
	}

	stages = append(stages, config.Stage{Drop: []string{t.names[2]}})
	t.names = slices.Delete(t.names, 2, 3)
	for i, row := range t.rows {
		t.rows[i] = slices.Concat(row[:2], row[3:])
	}
	return stages
}

func (m *maker) sort(t *table) []config.Stage {
	t.onNumber(func(row []string, _ int, _ bool) []string { return row })
	value := func(row []string) int {
		n, _ := strconv.Atoi(cmp.Or(row[1], "-99")) // A blank sorts below every number.
		return n
	}
	slices.SortStableFunc(t.rows, func(a, b []string) int { return value(b) - value(a) })
	return []config.Stage{{Sort: []string{t.names[1] + ":numeric:desc"}}}
}

// partition sorts afterwards: partitions are in an order of their own, but each key keeps the order of its rows.
func (m *maker) partition(t *table) []config.Stage {
	slices.SortStableFunc(t.rows, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
	return []config.Stage{
		{PartitionBy: &config.Partition{Columns: []string{"k"}, Count: m.IntN(9)}},
		{Sort: []string{"k"}},
	}
}

func (m *maker) join(t *table, depth int, kind config.JoinType) []config.Stage {
	if len(t.rows) > 3000 {
		return nil
	}
	input, side := m.graph(40, depth+1)
	var joined [][]string
	for _, row := range t.rows {
		before := len(joined)
		for _, match := range side.rows {
			if row[0] == match[0] && row[0] != "" {
				joined = append(joined, slices.Concat(row, match[1:]))
			}
		}
		if kind == config.LeftJoin && len(joined) == before {
			joined = append(joined, slices.Concat(row, make([]string, len(side.names)-1)))
		}
	}
	t.names = append(t.names, side.names[1:]...)
	t.rows = joined
	return []config.Stage{{Join: &config.Join{Input: input, On: []string{"k"}, Type: kind}}}
}
