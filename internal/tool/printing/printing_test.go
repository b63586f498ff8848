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
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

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

// onNumber applies a stage that reads the second column as a number.
func (t *table) onNumber(apply func(row []string, n int, blank bool) []string) {
	var kept [][]string
	for _, row := range t.rows {
		n, err := strconv.Atoi(row[1])
		if err != nil && row[1] != "" {
			t.rejected++
		} else if row = apply(slices.Clone(row), n, row[1] == ""); row != nil {
			kept = append(kept, row)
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

func (m *maker) source(rows int, isSide bool) (config.Input, *table) {
	t, keys := &table{names: []string{"k", m.newName()}}, 1+m.IntN(3*rows+1)
	var input config.Input
	for range 1 + m.IntN(2) {
		file, text := table{names: t.names}, ""
		for range 1 + m.IntN(rows) {
			row := []string{fmt.Sprint("k", m.IntN(keys)), strconv.Itoa(m.IntN(40) - 9)}
			if odd := m.IntN(30); odd < 2 && len(file.rows) > 0 {
				row[odd] = ""
			} else if odd == 2 && !isSide {
				row[1] = "x"
			}
			file.rows = append(file.rows, row)
			text += fmt.Sprintf("{\"k\":%q,%q:%s}\n", row[0], t.names[1], cmp.Or(strings.Replace(row[1], "x", `"x"`, 1), "null"))
		}
		if m.IntN(3) > 0 {
			text = file.csv()
		} else {
			text = strings.ReplaceAll(text, `""`, "null")
		}
		path := filepath.Join(m.folder, m.newName())
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			panic(err)
		}
		input.Files, t.rows = append(input.Files, path), append(t.rows, file.rows...)
	}
	return input, t
}

func (m *maker) graph(rows, depth int) (config.Input, *table) {
	input, t := m.source(rows, depth > 0)
	for range m.IntN(6 - 2*depth) {
		input.Stages = append(input.Stages, m.stage(t, depth)...)
	}
	return input, t
}

func (m *maker) stage(t *table, depth int) []config.Stage {
	number := t.names[1]
	switch kind := m.IntN(7 - depth/2*2); kind {
	case 0:
		t.onNumber(func(row []string, n int, blank bool) []string {
			return map[bool][]string{true: row}[!blank && n > 0]
		})
		return []config.Stage{{Filter: number + " > 0"}}
	case 1:
		t.names = append(t.names, m.newName())
		t.onNumber(func(row []string, n int, blank bool) []string {
			return append(row, map[bool]string{false: strconv.Itoa(2*n - 1)}[blank])
		})
		return []config.Stage{{Map: []config.Assignment{{Name: t.names[len(t.names)-1], Value: "2 * " + number + " - 1"}}}}
	case 2:
		t.names[1] = m.newName()
		stages := []config.Stage{{Rename: []config.Assignment{{Name: number, Value: t.names[1]}}}}
		if len(t.names) > 2 {
			stages, t.names = append(stages, config.Stage{Drop: []string{t.names[2]}}), slices.Delete(t.names, 2, 3)
			for i, row := range t.rows {
				t.rows[i] = slices.Concat(row[:2], row[3:])
			}
		}
		return stages
	case 3:
		t.onNumber(func(row []string, _ int, _ bool) []string { return row })
		value := func(row []string) int { n, _ := strconv.Atoi(cmp.Or(row[1], "-99")); return n }
		slices.SortStableFunc(t.rows, func(a, b []string) int { return value(b) - value(a) })
		return []config.Stage{{Sort: []string{number + ":numeric:desc"}}}
	case 4: // partitions are in an order of their own, but each key keeps the order of its rows
		slices.SortStableFunc(t.rows, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
		return []config.Stage{{PartitionBy: &config.Partition{Columns: []string{"k"}, Count: m.IntN(9)}}, {Sort: []string{"k"}}}
	default:
		if len(t.rows) > 3000 {
			return nil
		}
		return m.join(t, depth, kind == 5)
	}
}

func (m *maker) join(t *table, depth int, left bool) []config.Stage {
	input, side := m.graph(40, depth+1)
	var joined [][]string
	for _, row := range t.rows {
		before := len(joined)
		for _, match := range side.rows {
			if row[0] == match[0] && row[0] != "" {
				joined = append(joined, slices.Concat(row, match[1:]))
			}
		}
		if left && len(joined) == before {
			joined = append(joined, slices.Concat(row, make([]string, len(side.names)-1)))
		}
	}
	t.names, t.rows = append(t.names, side.names[1:]...), joined
	return []config.Stage{{Join: &config.Join{Input: input, On: []string{"k"}, Type: map[bool]config.JoinType{true: config.LeftJoin}[left]}}}
}

func check(t *testing.T, pool *engine.Pool, seed uint64, tuning config.Tuning) {
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 14)), folder: t.TempDir()}
	input, want := m.graph(400, 0)
	tuning.BatchSize, tuning.MaxBatches, tuning.FanIn = []int{3, 50, 0}[m.IntN(3)], m.IntN(4), 2+m.IntN(4)
	runtime, _ := resource.NewRuntime(tuning, config.Remote{})
	runtime.Close()
	runtime.Pool = pool
	var got strings.Builder
	report, err := Print(t.Context(), Job{Runtime: runtime, Spec: pipeline.Spec{Input: input}}, &got, "")
	if err != nil || got.String() != want.csv() || report.Rejected != want.rejected {
		t.Errorf("seed %d, %+v: %v, %d rejects for %d\n got %.300q\nwant %.300q", seed, tuning, err, report.Rejected, want.rejected, got.String(), want.csv())
	}
}

func TestRandomGraphsMatchTheModel(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		pool := engine.NewPool(workers)
		for seed := range uint64(20) {
			for _, memory := range []config.Size{8 << 10, 64 << 20} {
				check(t, pool, seed+uint64(100*workers), config.Tuning{Workers: workers, Memory: memory})
			}
		}
		pool.Close()
	}
}

func TestAHundredGraphsShareOnePool(t *testing.T) {
	pool := engine.NewPool(2)
	defer pool.Close()
	var graphs sync.WaitGroup
	for seed := range uint64(100) {
		graphs.Go(func() { check(t, pool, seed, config.Tuning{Workers: 2, Memory: 64 << 10}) })
	}
	graphs.Wait()
}
