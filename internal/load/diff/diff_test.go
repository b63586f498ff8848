package diff_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/testenv/testload"
	"github.com/loader/loader/sink"
)

// newTable returns a user's table with the rows k0, k1 and so on, in each of which n is 0 and name is "old".
func newTable(rows int) *testload.Table {
	table := &testload.Table{Definition: sink.Definition{
		Columns: []batcher.Column{
			{Name: "code", Type: batcher.TypeText},
			{Name: "n", Type: batcher.TypeInteger},
			{Name: "name", Type: batcher.TypeText},
		},
		Keys:    [][]int{{0}},
		Locator: []int{0},
	}}
	for i := range rows {
		row := []batcher.Value{batcher.TextValue(fmt.Sprint("k", i)), batcher.IntegerValue(0), batcher.TextValue("old")}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func newJob(t *testing.T, table *testload.Table, mode config.Mode, text string) diff.Job {
	t.Helper()
	settings := config.Target{Mode: mode, Key: []string{"code"}}
	s, err := testload.Case{Text: text, Table: table, Settings: settings}.Stage(t)
	if err != nil {
		t.Fatal(err)
	}
	intent, err := plan.Intend(s.Target, s.Result)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Make(plan.Job{Target: s.Target, Staged: s.Result, Intent: intent})
	if err != nil {
		t.Fatal(err)
	}
	return diff.Job{Graph: s.Graph, Target: s.Target, Staged: s.Result, Plan: p, Table: table}
}

func compare(t *testing.T, job diff.Job) *diff.Diff {
	t.Helper()
	d, err := diff.Compare(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// describe spells a diff's changes, in order and with the line that each came from, and then its counts.
func describe(t *testing.T, d *diff.Diff) string {
	t.Helper()
	var parts []string
	err := d.Changes.Rows().Each(t.Context(), "describe", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			c := change.Packed(row).Draft(new([]batcher.Value))
			parts = append(parts, fmt.Sprintf("%s%v%v@%d", catalog.OpNames[c.Op], c.Locator, c.Values, c.Line))
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	c := d.Counts()
	counts := fmt.Sprintf("%d unchanged, %d duplicates, %d rejected", c.Unchanged, c.Duplicates, c.Rejects.Total())
	return strings.Join(append(parts, counts), "; ")
}

func TestChanges(t *testing.T) {
	for _, c := range []struct {
		name       string
		mode       config.Mode
		text, want string
	}{
		{
			"a merge is in line order", config.Merge, "code,n\nz,1\nk1,2\nk0,0\na,3\n",
			"insert[][z 1 ]@2; update[k1][k1 2 ]@3; insert[][a 3 ]@5; 1 unchanged, 0 duplicates, 0 rejected",
		},
		{
			"a sync deletes first", config.Sync, "code,n\nk0,5\n",
			"delete[k1][k1  ]@0; update[k0][k0 5 ]@2; 0 unchanged, 0 duplicates, 0 rejected",
		},
		{
			"a rejected line keeps its row", config.Sync, "code,n\nk0,0\nk1,many\n",
			"1 unchanged, 0 duplicates, 1 rejected",
		},
		{
			"the last good line wins", config.Merge, "code,n\nk0,1\nk0,2\nk0,many\nk1,7\nk1,0\n",
			"update[k0][k0 2 ]@3; 1 unchanged, 2 duplicates, 1 rejected",
		},
		{
			"records of one key add up", config.Merge, `{"code":"a","n":1}` + "\n" + `{"code":"a","name":"x"}`,
			"insert[][a 1 x]@2; 0 unchanged, 1 duplicates, 0 rejected",
		},
		{
			"an append only adds", config.Append, "code,n\nk0,1\na,2\na,3\n",
			"insert[][a 2 ]@3; 0 unchanged, 0 duplicates, 2 rejected",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := describe(t, compare(t, newJob(t, newTable(2), c.mode, c.text))); got != c.want {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestALineWithNoKeyIsCountedAsUnkeyed(t *testing.T) {
	counts := compare(t, newJob(t, newTable(3), config.Sync, "code,n\n,1\nk0,many\n")).Counts()
	got := fmt.Sprint(counts.Rejects.Total(), counts.Rejects.Unkeyed, counts.Stored, counts.Missing)
	if got != "2 1 3 2" {
		t.Errorf("rejected, unkeyed, stored and missing are %s", got)
	}
}

func TestKeysAreLookedUpOnlyWhereThatIsFasterAndSure(t *testing.T) {
	for _, c := range []struct {
		name           string
		rows           int
		mode           config.Mode
		text           string
		scans, lookups int
	}{
		{"a large table", 100, config.Merge, "code,n\nk1,1\nk2,1\n", 0, 2},
		{"a small table", 10, config.Merge, "code,n\nk1,1\nk2,1\n", 1, 0},
		{"a sync", 100, config.Sync, "code,n\nk1,1\n", 1, 0},
		{"a key with spaces", 100, config.Merge, "code,n\n\" k1\",1\n", 1, 0},
		{"an empty table", 0, config.Sync, "code,n\nk1,1\n", 0, 0},
	} {
		table := newTable(c.rows)
		compare(t, newJob(t, table, c.mode, c.text))
		if table.Scans != c.scans || table.Lookups != c.lookups {
			t.Errorf("%s took %d scans and %d lookups", c.name, table.Scans, table.Lookups)
		}
	}
}

func TestAKeyThatTheTableRepeatsFailsTheRun(t *testing.T) {
	table := newTable(2)
	table.Rows[1] = table.Rows[0]
	_, err := diff.Compare(t.Context(), newJob(t, table, config.Merge, "code,n\nk0,1\n"))
	if err == nil || !strings.Contains(err.Error(), "several rows with the same code") {
		t.Errorf("got %v", err)
	}
}

func TestASecondComparisonKeepsTheLastLineThatPassesItsCheck(t *testing.T) {
	job := newJob(t, newTable(2), config.Merge, "code,n\nk0,1\nk0,2\nk0,many\nk0,-3\nk1,4\n")
	refused := job.Graph.Collect("refused", job.Plan.Key.Keyer)
	rows := batcher.New(nil)
	rows.Add(5, nil, batcher.TextValue("k0"), batcher.IntegerValue(-3))
	if err := refused.Add(rows); err != nil {
		t.Fatal(err)
	}

	refuse := func(c *diff.Candidate) (string, error) {
		if c.Change(batcher.New(nil)).Values.Value(1).Int() < 0 {
			return "n is negative", nil
		}
		return "", nil
	}
	job.Checks = []diff.Check{{NewJudge: diff.Stateless(refuse), UsesDatabase: true}}
	d, err := diff.CompareAgain(t.Context(), job, refused)
	if err != nil {
		t.Fatal(err)
	}
	// The line that does not convert was rejected the first time, and must not be again.
	const want = "update[k0][k0 2 ]@3; 0 unchanged, 1 duplicates, 1 rejected"
	if got := describe(t, d); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestACheckSeesAStoredColumnThatTheFileLacks(t *testing.T) {
	const name = 2
	job := newJob(t, newTable(2), config.Merge, "code,n\nk0,1\nz,2\n")
	refuse := func(c *diff.Candidate) (string, error) {
		if c.Stored(name).String() == "old" {
			return "it is old", nil
		}
		return "", nil
	}
	job.Checks = []diff.Check{{NewJudge: diff.Stateless(refuse), Reads: []int{name}}}
	const want = "insert[][z 2 ]@3; 0 unchanged, 0 duplicates, 1 rejected"
	if got := describe(t, compare(t, job)); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
