package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/loader/loader/internal/testenv/testdb"
)

func ownServer(t *testing.T) testdb.Server {
	t.Helper()
	testdb.New(t, testdb.Postgres) // which skips the test if there is none
	server, err := testdb.Start("fsync=off")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	if server.Restart == nil {
		t.Skip("this server cannot be restarted")
	}
	return server
}

const rowsInFile = 50

// drop writes a file in place, with this pause after each tenth of it.
func drop(t *testing.T, folder string, number int, pause time.Duration) {
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("f%03d.csv", number)))
	if err != nil {
		t.Error(err)
		return
	}
	text := []byte("file,n\n")
	for n := 1; n <= rowsInFile; n++ {
		text = fmt.Appendf(text, "%d,%d\n", number, n)
		if n%(rowsInFile/10) != 0 {
			continue
		}
		if _, err := file.Write(text); err != nil {
			t.Error(err)
		}
		text = text[:0]
		time.Sleep(pause)
	}
	if err := file.Close(); err != nil {
		t.Error(err)
	}
}

func TestEachFileLoadsOnceThroughKillsAndRestarts(t *testing.T) {
	if testing.Short() {
		t.Skip("this runs many whole loads")
	}
	const files = 200
	folder := t.TempDir()
	server := ownServer(t)
	random := rand.New(rand.NewPCG(5, 6))
	p := startDaemon(t, folder, server.URL, "serve --watch '*.csv' --table t --settle 150ms")
	var writers sync.WaitGroup
	defer writers.Wait()
	writers.Go(func() {
		for number := range files {
			var pause time.Duration
			if number%10 == 9 {
				pause = 40 * time.Millisecond
			}
			writers.Go(func() { drop(t, folder, number, pause) })
			time.Sleep(10 * time.Millisecond)
		}
	})
	done := func() int { return len(matches(folder, "done", "*.csv")) }
	for round := 0; done() < files-40; round++ {
		goal := done() + 1 + random.IntN(12)
		eventually(t, "more files were loaded", func() bool { return done() >= goal })
		time.Sleep(time.Duration(random.IntN(30_000)) * time.Microsecond)
		if round%6 != 2 {
			p.stop(syscall.SIGKILL)
			p.start()
		} else if err := server.Restart(round%12 == 2); err != nil {
			t.Fatal(err)
		}
	}
	eventually(t, "all the files were loaded", func() bool { return done() == files })
	db := testdb.DB{Kind: testdb.Postgres, URL: server.URL}
	wantRows(t, db, "SELECT count(*), count(DISTINCT (file, n)), count(DISTINCT _run) FROM t",
		fmt.Sprint(files*rowsInFile, files*rowsInFile, files))
	left := matches(folder, "failed", "*")
	reports := matches(folder, "done", "*.report.json")
	if len(left) > 0 || len(reports) != files {
		t.Errorf("%d reports, and these failed: %v", len(reports), left)
	}
}
