package sqlite

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

// newSearchedDB returns a database in which deleting a row of t, and nothing else, reaches a full-text index.
func newSearchedDB(t *testing.T) *database {
	file := testdb.New(t, testdb.SQLite)
	file.Exec(t, `PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY); CREATE TABLE plain (n INTEGER);
		CREATE TABLE notes (about INTEGER REFERENCES t ON DELETE CASCADE);
		CREATE TRIGGER forget AFTER DELETE ON notes BEGIN DELETE FROM words WHERE rowid = old.rowid; END`)
	db := newDatabase(file.URL, sink.Options{})
	c, err := db.connectWithFTS5(t.Context(), readTimeout)
	must(t, err)
	defer c.close()
	must(t, c.exec(t.Context(), "CREATE VIRTUAL TABLE words USING FTS5(body)", "INSERT INTO words VALUES ('red fox')"))
	return db
}

func TestOnlyATableThatReachesFTS5LeavesTheCLibrary(t *testing.T) {
	db := newSearchedDB(t)
	used, err := sink.Rows(t.Context(), db, "SELECT sqlite_compileoption_used('ENABLE_FTS5')")
	must(t, err)
	isBuiltIn := isTrue(used[0].Value(0))

	for table, wantC := range map[string]bool{"plain": true, "new": true, "T": isBuiltIn, "main.notes": isBuiltIn} {
		tx, err := db.Begin(t.Context(), sink.TxOptions{Lock: []string{table}})
		must(t, err)
		if usesC := tx.(*transaction).conn.native != nil; usesC != wantC {
			t.Errorf("%s: uses the C library: %t", table, usesC)
		}
		tx.Close()
	}
}

func TestConfinedCanSearch(t *testing.T) {
	db := newSearchedDB(t)
	var got []string
	const search = "SELECT highlight(words, 0, '<', '>') FROM words WHERE words MATCH 'fox'"
	must(t, db.Confined(t.Context(), search, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			got = append(got, row.Value(0).String())
		}
		return nil
	}))
	if !slices.Equal(got, []string{"red <fox>"}) {
		t.Errorf("got %q", got)
	}

	for statement, want := range map[string]string{
		"DELETE FROM words": "not read-only",
		"SELECT " + strings.Repeat("hex(zeroblob(10000000 + words.rowid)), ", 100) + "1 FROM words": "needs over 128 MiB",
	} {
		if err := db.Confined(t.Context(), statement, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", statement, err, want)
		}
	}
}

func TestAReaderKeepsItsLocksWhenTheTranslationIsDone(t *testing.T) {
	db := newSearchedDB(t)
	file := identify(db.path)
	reader, err := db.connectReader()
	must(t, err)
	if _, err := db.connectWithFTS5(t.Context(), readTimeout); !errors.Is(err, errFileInUse) {
		t.Fatalf("beside a reader, got %v", err)
	}
	reader.close()

	first, err := db.connectWithFTS5(t.Context(), readTimeout)
	must(t, err)
	reader, err = db.connectReader()
	must(t, err)
	must(t, reader.exec(t.Context(), "BEGIN", "SELECT * FROM t"))
	first.close()

	for range 3 {
		c, err := db.connectWithFTS5(t.Context(), readTimeout)
		must(t, err)
		must(t, c.exec(t.Context(), "INSERT INTO plain VALUES (1)", "BEGIN IMMEDIATE"))
		c.close()
	}
	if idle := len(openFiles.idle[file]); idle != 1 {
		t.Errorf("%d connections are idle", idle)
	}

	// A checkpoint must stop at the reader's snapshot.
	c, err := db.connectWithFTS5(t.Context(), readTimeout)
	must(t, err)
	complete, err := checkpoint(t.Context(), c)
	must(t, err)
	c.close()
	reader.close()
	if complete || len(openFiles.idle[file]) != 0 || exists(db.path+"-wal") {
		t.Errorf("checkpoint: %t, idle: %v, WAL: %t", complete, openFiles.idle[file], exists(db.path+"-wal"))
	}
}

// mathsQuery gives each function each pair of some awkward values, and shows the results to the last bit.
func mathsQuery() string {
	calls := []string{
		"pi()", "pow(x, y)", "power(x, y)", "mod(x, y)", "atan2(x, y)", "iif(x + 0 < 1, NULL, log(x, y + 0))",
	}
	for name := range strings.FieldsSeq(`ceil ceiling floor trunc exp sqrt ln radians degrees
		sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh`) {
		calls = append(calls, name+"(x)")
	}
	// SQLite's own versions differ in the last digit of these.
	calls = append(calls, "round(log(x), 12)", "round(log10(x), 12)", "round(log2(x), 12)")
	return `WITH v (n) AS (VALUES (NULL), (0), (1), (-3), (0.3), (-2.5), (1000), ('7'), ('x'), (9007199254740993))
		SELECT ` + strings.Join(calls, ", ") + " FROM (SELECT a.n x, b.n y FROM v a, v b) WHERE y IS NOT 'x'"
}

// Debian's sqlite3 program has SQLite's own functions, on the same C library.
func TestMathsFunctionsMatchSQLitesOwn(t *testing.T) {
	file := testdb.New(t, testdb.SQLite)
	create := "CREATE TABLE expected AS " + mathsQuery()
	if output, err := exec.Command("sqlite3", file.URL, create).CombinedOutput(); err != nil {
		t.Skipf("there is no sqlite3 program with maths functions: %v %s", err, output)
	}
	db := newDatabase(file.URL, sink.Options{})
	want, err := sink.Rows(t.Context(), db, "SELECT * FROM expected")
	must(t, err)

	inC, err := native.Open(":memory:")
	must(t, err)
	inGo, err := native.OpenGo(":memory:")
	must(t, err)
	for _, engine := range []native.Engine{inC, inGo} {
		got, err := sink.Rows(t.Context(), &connection{engine: engine, batchBytes: 4096}, mathsQuery())
		must(t, err)
		must(t, engine.Close())
		for i, row := range want {
			for j := range row.Width() {
				if !got[i].Value(j).Same(row.Value(j)) {
					t.Errorf("%T, row %d, call %d: got %v, want %v", engine, i, j, got[i].Value(j), row.Value(j))
				}
			}
		}
	}
}
