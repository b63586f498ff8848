package load_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/undo"
	"github.com/loader/loader/internal/testenv/testdb"
)

// A pass over the refused changes ends with one write, at least. So few writes mean few passes.
func TestAChainOfReferencesTakesAFewPasses(t *testing.T) {
	const rows = 2500 // That is more than one chunk.
	for _, action := range []string{"NO ACTION", "CASCADE"} {
		testdb.Each(t, func(t *testing.T, db testdb.DB) {
			db.Exec(t, "CREATE TABLE t (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES t (id) ON DELETE "+action+");"+
				"CREATE INDEX parents ON t (parent)")
			// Each row refers to the one before it in one random order, and the file has them in another.
			random := rand.New(rand.NewPCG(1, 9))
			ids := random.Perm(rows)
			text := "id,parent\n"
			for _, i := range random.Perm(rows) {
				text += fmt.Sprintf("%d,%d\n", ids[i], ids[max(i-1, 0)])
			}

			steps := 0
			job := newJob(t, db, config.Tuning{})
			job.DB = interruptedDB{DB: job.DB, interrupt: func() { steps++ }}
			job.Mode = config.Sync
			job.MaxDeletes = config.Percent(100)
			inserted := run(t, withText(job, text)).Inserted
			emptied := run(t, withText(job, fmt.Sprintf("id\n%d\n", ids[0])))
			restored, err := undo.Run(t.Context(), undo.Job{DB: job.DB, Runtime: job.Runtime, Number: emptied.Number})

			got := fmt.Sprint(inserted, emptied.Deleted, restored.Inserted, err)
			if want := fmt.Sprint(rows, rows-1, rows-1, nil); got != want || steps > 100 {
				t.Errorf("%s: got %s in %d steps, want %s", action, got, steps, want)
			}
		})
	}
}
