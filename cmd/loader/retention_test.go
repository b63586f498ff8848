package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/loader/loader/internal/testenv/testdb"
)

func TestRetentionPrunesOnlyTheArrivalsThatCannotComeAgain(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		t.Parallel()
		const serve = "serve --watch '*.csv' --table t --settle 20ms"
		arrivals := func() int { return number(db, "SELECT count(*) FROM _loader_arrivals") }
		load := func(folder string, n int) {
			writeFile(t, filepath.Join(folder, fmt.Sprint(n, ".csv")), fmt.Sprintf("n\n%d\n", n))
			eventually(t, "the file was moved", func() bool {
				return len(matches(folder, "done", fmt.Sprint("*_", n, ".csv"))) == 1
			})
		}

		// One daemon loads a file and cannot archive it, since done is no longer a folder.
		stuck := t.TempDir()
		first := startDaemon(t, stuck, db.URL, serve+" --retention 1ms")
		wantRun(t, stuck, "", `rmdir done && touch done && printf 'n\n1\n' >1.csv`, exitDone)
		first.awaitLog("cannot load a file yet")

		// Another, with the same config and a folder of its own, keeps its records by default.
		folder := t.TempDir()
		second := startDaemon(t, folder, db.URL, serve)
		load(folder, 2)
		load(folder, 3)
		second.stop(syscall.SIGTERM)
		wantRows(t, db, "SELECT count(*) FROM _loader_arrivals", "3")

		// File 2 has left done/. The last record is as an earlier release wrote it.
		const oldID = "20200101T000000.000000Z-abcdefgh"
		wantRun(t, folder, "", "rm done/*_2.csv* && touch done/"+oldID+"_0.csv", exitDone)
		db.Exec(t, "INSERT INTO _loader_arrivals VALUES ('"+oldID+"', 1)")
		second = startDaemon(t, folder, db.URL, serve+" --retention 1d")
		eventually(t, "the old record was pruned", func() bool { return arrivals() <= 3 })
		second.stop(syscall.SIGTERM)
		wantRows(t, db, "SELECT count(*) FROM _loader_arrivals", "3")

		startDaemon(t, folder, db.URL, serve+" --retention 1ms")
		eventually(t, "the other records were pruned", func() bool { return arrivals() <= 1 })
		first.stop(syscall.SIGKILL)
		wantRows(t, db, "SELECT run FROM _loader_arrivals", "1")

		if err := os.Remove(filepath.Join(stuck, "done")); err != nil {
			t.Fatal(err)
		}
		first.start()
		eventually(t, "the last record was pruned", func() bool {
			return len(matches(stuck, "done", "*.csv")) == 1 && arrivals() == 0
		})
		wantRows(t, db, "SELECT n FROM t ORDER BY 1", "1, 2, 3")
	})
}
