package sqlite

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

// scan returns a table's rows, sorted and with the kind of each value, and how many feeds they came through.
// Only a scan of pages has more than one.
func scan(t *testing.T, table sink.Table, parts int) (rows []string, feedCount int, err error) {
	d, err := table.Describe(t.Context())
	must(t, err)
	feeds, err := table.Scan(t.Context(), d, sink.ScanOptions{Columns: d.All(), Parts: parts})
	if err != nil {
		return nil, 0, err
	}

	collect := func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			var line strings.Builder
			for _, v := range row.AppendValues(nil, row.Width()) {
				fmt.Fprint(&line, v.Kind, ":", v, " ")
			}
			rows = append(rows, line.String())
		}
		return nil
	}
	for _, feed := range feeds {
		if err := feed(t.Context(), collect); err != nil {
			return nil, 0, err
		}
	}
	slices.Sort(rows)
	return rows, len(feeds), nil
}

// variedRows takes one more column's definition, and the constraints of a column that is added late.
const variedRows = `CREATE TABLE t (a, x REAL, s TEXT, b BLOB %s);
	WITH RECURSIVE i (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM i WHERE n < 9000)
	INSERT INTO t (_rowid_, a, x, s, b) SELECT (n - 4000) * 1000003, (1 << n %% 64) - n %% 3, n / 4.0,
		iif(n %% 7, hex(zeroblob(iif(n %% 100, n %% 9, n * 4))), NULL), iif(n %% 2, x'00ff', x'') FROM i;
	DELETE FROM t WHERE x BETWEEN 300 AND 500;
	ALTER TABLE t ADD COLUMN late %s;
	UPDATE t SET late = -a WHERE x > 2000`

func TestReadingPagesGivesWhatSelectGives(t *testing.T) {
	for _, test := range []struct {
		settings, column, late string
		plainSQL               bool
		feeds                  int
	}{
		{feeds: 3},
		{settings: "PRAGMA page_size = 512", feeds: 3},
		{settings: "PRAGMA page_size = 65536", feeds: 3},
		{settings: "PRAGMA auto_vacuum = FULL", feeds: 3},
		{column: ", id INTEGER PRIMARY KEY", feeds: 3},
		{settings: "PRAGMA encoding = 'UTF-16'", feeds: 1},
		{column: ", twice AS (2 * x)", feeds: 1},
		{late: "DEFAULT 5", feeds: 3},
		{late: "REAL DEFAULT '5'", feeds: 3},
		{plainSQL: true, feeds: 1},
	} {
		db := testdb.New(t, testdb.SQLite)
		db.Exec(t, ";"+test.settings+";"+fmt.Sprintf(variedRows, test.column, test.late))
		_, table := begin(t, db, sink.Options{PlainSQL: test.plainSQL})
		want, _, err := scan(t, table, 0)
		must(t, err)

		got, feeds, err := scan(t, table, 3)
		must(t, err)
		if feeds != test.feeds || !slices.Equal(got, want) || len(got) < 8000 {
			t.Errorf("%+v: %d feeds gave %d rows, which are not the %d wanted", test, feeds, len(got), len(want))
		}
	}
}

// A scan of pages starts with a checkpoint, so one that leaves the main file as it was has read none.
func TestPlainSQLReadsNoPages(t *testing.T) {
	for _, plain := range []bool{false, true} {
		db := testdb.New(t, testdb.SQLite)
		db.Exec(t, ";PRAGMA journal_mode = WAL;"+fmt.Sprintf(variedRows, "", ""))
		// While another connection is open, the commit stays in the WAL.
		other := openOther(t, db)
		_, err := other.Exec("UPDATE t SET s = 'newer' WHERE x < 1")
		must(t, err)
		before, err := os.ReadFile(db.URL)
		must(t, err)

		_, table := begin(t, db, sink.Options{PlainSQL: plain})
		_, _, err = scan(t, table, 1)
		must(t, err)
		after, err := os.ReadFile(db.URL)
		must(t, err)
		if untouched := slices.Equal(before, after); untouched != plain {
			t.Errorf("with PlainSQL %t, the file being untouched is %t", plain, untouched)
		}
	}
}

func openOther(t *testing.T, db testdb.DB) *sql.DB {
	other, err := sql.Open("sqlite3", db.URL)
	must(t, err)
	t.Cleanup(func() { must(t, other.Close()) })
	return other
}

func TestAScanSeesCommitsThatAreOnlyInTheWAL(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, ";PRAGMA journal_mode = WAL;"+fmt.Sprintf(variedRows, "", ""))
	oldReader, err := openOther(t, db).Begin()
	must(t, err)
	must(t, oldReader.QueryRow("SELECT count(*) FROM t").Scan(new(int)))
	db.Exec(t, "UPDATE t SET s = 'newer'")

	_, table := begin(t, db, sink.Options{})
	expectNewRows := func(wantFeeds int) {
		t.Helper()
		rows, feeds, err := scan(t, table, 3)
		must(t, err)
		stale := slices.ContainsFunc(rows, func(row string) bool { return !strings.Contains(row, "newer") })
		if feeds != wantFeeds || stale {
			t.Fatalf("got %d feeds, want %d; some rows being stale is %t", feeds, wantFeeds, stale)
		}
	}
	expectNewRows(1)
	must(t, oldReader.Rollback())
	expectNewRows(3)
}

func TestDamagedPagesAreAnErrorOrAreRead(t *testing.T) {
	original := testdb.New(t, testdb.SQLite)
	original.Exec(t, fmt.Sprintf(variedRows, "", ""))
	sound, err := os.ReadFile(original.URL)
	must(t, err)

	noticed := 0
	for seed := range uint64(15) {
		r := rand.New(rand.NewPCG(seed, 5))
		damaged := slices.Clone(sound)
		quarter := len(damaged) / 4
		for range 300 {
			damaged[3*quarter+r.IntN(quarter)] = byte(r.Uint32())
		}
		db := testdb.New(t, testdb.SQLite)
		must(t, os.WriteFile(db.URL, damaged, 0o644))

		_, table := begin(t, db, sink.Options{})
		if _, _, err := scan(t, table, 2); err != nil {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}
