package load_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/testenv/testdb"
)

// explained returns the sorted names of the stages that Explain lists.
func explained(t *testing.T, job load.Job) []string {
	t.Helper()
	explanation, err := load.Explain(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, line := range explanation.Stages {
		const nameColumn = 14
		names = append(names, line[nameColumn:])
	}
	slices.Sort(names)
	return names
}

func checkExplain(t *testing.T, job load.Job) {
	t.Helper()
	job.SetAlwaysPatches(true)
	want := explained(t, job)
	var got []string
	for _, stage := range run(t, job).Stages {
		got = append(got, stage.Name)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("\n      ran %q\nexplained %q", got, want)
	}
}

func TestExplainListsTheStagesThatRun(t *testing.T) {
	for _, plainSQL := range []bool{false, true} {
		testdb.Each(t, func(t *testing.T, db testdb.DB) {
			job := newJob(t, db, config.Tuning{PlainSQL: plainSQL})
			checkExplain(t, withFile(t, job, version(50, 1)))
			checkExplain(t, withFile(t, job, version(51, 2)))
			checkExplain(t, withText(job, version(52, 4)))
			job.Mode = config.Sync
			checkExplain(t, withFile(t, job, version(49, 3)))

			db.Exec(t, "CREATE TABLE own (sku TEXT PRIMARY KEY, version INTEGER)")
			job.Table = "own"
			checkExplain(t, withFile(t, job, version(50, 1)))
			job.Table = "keyless"
			job.Mode = config.Append
			checkExplain(t, withFile(t, job, version(50, 1)))
			checkExplain(t, withFile(t, job, version(50, 2)))
		})
	}
}

func TestExplainCreatesNothing(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	explained(t, withText(newJob(t, db, config.Tuning{}), ""))
	if left, _ := os.ReadDir(filepath.Dir(db.URL)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
