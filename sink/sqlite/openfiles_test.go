package sqlite

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// outsider runs statements in another process, since a process never runs into its own locks.
func outsider(t *testing.T, db *database, statements string) string {
	t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip(err)
	}
	output, _ := exec.Command("sqlite3", db.path, statements).CombinedOutput() // The output tells of any failure.
	return strings.TrimSpace(string(output))
}

// wantWriteLock fails unless the writer keeps out both another process and this one's other connection.
func wantWriteLock(t *testing.T, db *database, other *connection) {
	t.Helper()
	if got := outsider(t, db, "BEGIN IMMEDIATE"); !strings.Contains(got, "database is locked") {
		t.Errorf("another process's write got %q", got)
	}
	if err := other.exec(t.Context(), "BEGIN IMMEDIATE"); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("the other engine's write got %v", err)
	}
}

func TestTheTranslationKeepsItsWriteLockWhileCConnectionsComeAndGo(t *testing.T) {
	db := newSearchedDB(t)
	writer, err := db.connectWithFTS5(t.Context(), 0)
	must(t, err)
	defer writer.close()
	must(t, writer.exec(t.Context(), "INSERT INTO plain VALUES (1)", "BEGIN IMMEDIATE", "INSERT INTO plain VALUES (2)"))

	// Each is the C library's last connection, which would remove a WAL that it took for unused.
	for range 2 {
		c, err := db.connect(db.path, "mode=rw", 0)
		must(t, err)
		wantWriteLock(t, db, c)
		c.close()
	}
	must(t, writer.exec(t.Context(), "COMMIT"))
	if got := outsider(t, db, "SELECT sum(n) FROM plain"); got != "3" {
		t.Errorf("another process reads %q", got)
	}
}

func TestTheCLibraryKeepsItsWriteLockWhenTheTranslationCloses(t *testing.T) {
	db := newSearchedDB(t)
	c, err := db.connectWithFTS5(t.Context(), 0)
	must(t, err)
	writer, err := db.connect(db.path, "mode=rw", 0)
	must(t, err)
	defer writer.close()
	must(t, writer.exec(t.Context(), "BEGIN IMMEDIATE", "INSERT INTO plain VALUES (1)"))

	c.close()
	c, err = db.connectWithFTS5(t.Context(), 0)
	must(t, err)
	defer c.close()
	wantWriteLock(t, db, c)
	must(t, writer.exec(t.Context(), "COMMIT"))
}

// This is a daemon in which a request reads while runs write to a full-text index.
func TestASnapshotOutlastsRunsOfTheTranslationAndAnotherProcessesCheckpoint(t *testing.T) {
	db := newSearchedDB(t)
	run := func(tx sink.Tx, statement string) {
		defer tx.Close()
		must(t, tx.Query(t.Context(), statement, nil, nil))
		must(t, tx.Commit(t.Context()))
	}
	begin := func() sink.Tx {
		tx, err := db.Begin(t.Context(), sink.TxOptions{Lock: []string{"t"}})
		must(t, err)
		return tx
	}

	first := begin()
	reader, err := db.connectReader()
	must(t, err)
	defer reader.close()
	must(t, reader.exec(t.Context(), "BEGIN", "SELECT * FROM plain"))
	run(first, "INSERT INTO t VALUES (1), (2)")
	run(begin(), "DELETE FROM t WHERE id = 1")

	const busy = "1|"
	if got := outsider(t, db, "PRAGMA wal_checkpoint(TRUNCATE)"); !strings.HasPrefix(got, busy) {
		t.Errorf("the checkpoint did not stop for the reader: %s", got)
	}
	rows, err := sink.Rows(t.Context(), reader, "SELECT count(*) FROM t")
	must(t, err)
	if got := rows[0].Value(0); !got.Same(batcher.IntegerValue(0)) {
		t.Errorf("the snapshot has %v rows", got)
	}
	if got := outsider(t, db, "SELECT id FROM t"); got != "2" {
		t.Errorf("another process reads %q", got)
	}
}
