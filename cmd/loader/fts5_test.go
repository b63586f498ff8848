package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/loader/loader/internal/testenv/testdb"
)

// The daemon writes through one copy of SQLite and reads through the other, while an application writes too.
func TestADaemonSharesAFullTextIndexWithItsApplication(t *testing.T) {
	folder := t.TempDir()
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, `PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT);
		CREATE TABLE own (n INTEGER);
		CREATE TRIGGER i AFTER INSERT ON t BEGIN INSERT INTO words (rowid, body) VALUES (new.id, new.body); END`)
	if _, err := testdb.RunWithFTS5(db.URL, "CREATE VIRTUAL TABLE words USING fts5(body, content=t)"); err != nil {
		t.Fatal(err)
	}
	in := makeFolder(t, folder, "in")
	p := startDaemon(t, folder, db.URL, "serve --watch 'in/*.csv' --table t --settle 10ms")

	const files = 8
	written := 0
	for i := 1; i <= files; i++ {
		writeFile(t, filepath.Join(folder, "next"), fmt.Sprintf("id,body\n%d,red fox\n", i))
		if err := os.Rename(filepath.Join(folder, "next"), filepath.Join(in, fmt.Sprint(i, ".csv"))); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the console counts the row", func() bool {
			db.Exec(t, "INSERT INTO own VALUES (1)")
			written++
			status, body := p.get("/api/v1/tables/t/count")
			if status != 200 {
				t.Fatalf("the console says %d %s", status, body)
			}
			return strings.Contains(body, fmt.Sprintf(`{"count":%d}`, i))
		})
	}
	p.awaitPage("/api/v1/tables", `"own"`)
	p.stop(syscall.SIGTERM)

	rows, err := testdb.RunWithFTS5(db.URL, `INSERT INTO words (words, rank) VALUES ('integrity-check', 1);
		PRAGMA integrity_check; SELECT count(*) FROM words('fox'); SELECT count(*) FROM own`)
	if want := fmt.Sprintf("ok %d %d", files, written); err != nil || strings.Join(rows, " ") != want {
		t.Errorf("got %q and %v, want %s", rows, err, want)
	}
}
