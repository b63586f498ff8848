package sqlite

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

func ok(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

func begin(t *testing.T, db testdb.DB) sink.Tx {
	t.Helper()
	tx, err := Open(db.URL, sink.Options{}).Begin(t.Context(), "t")
	ok(t, err)
	t.Cleanup(tx.Close)
	return tx
}

// writePages makes a new database whose rows have these keys and texts, and returns the rows as testdb spells them.
func writePages(t *testing.T, db testdb.DB, r *rand.Rand, count, longest int) (want []string) {
	tx := begin(t, db)
	bulk, err := tx.Create(t.Context(), &sink.Table{Keys: [][]int{{1}}, Locator: []int{0}, Columns: []batcher.Column{
		{Name: "id", Type: batcher.TypeInteger}, {Name: "key", Type: batcher.TypeText}, {Name: "n", Type: batcher.TypeInteger}, {Name: "x", Type: batcher.TypeDecimal},
	}}, 1)
	ok(t, err)
	rows, keys := batcher.New(nil), batcher.New(nil)
	for i := range int64(count) {
		id := i*(math.MaxInt64/int64(count))>>(count%50) + i
		key := batcher.TextValue(fmt.Sprint(r.Uint64(), strings.Repeat("k", r.IntN(longest))))
		n, x := batcher.IntegerValue(int64(r.Uint64())>>r.IntN(64)), batcher.FloatValue(float64(r.IntN(100))/4)
		rows.Add(0, nil, batcher.IntegerValue(id), key, n, x)
		keys.Add(id, nil, key)
		want = append(want, fmt.Sprintf("%d %q %s %s", id, key.Data(), n, x))
	}
	slices.SortFunc(keys.Rows, func(a, b batcher.Row) int { return cmp.Compare(a.Value(0).String(), b.Value(0).String()) })
	bulk.Encode(rows)
	ok(t, bulk.Write(t.Context(), rows))
	ok(t, bulk.Finish(t.Context(), func(visit func(*batcher.Batch) error) error { return visit(keys) }))
	ok(t, tx.Commit(t.Context()))
	return want
}

func TestSQLiteAcceptsTheWrittenPages(t *testing.T) {
	// With large keys, a few rows make a deep tree, and each count ends its levels differently.
	shapes := [][2]int{{0, 1}, {30_000, 10}, {600, 20_000}}
	for count := 1; count < 70; count++ {
		shapes = append(shapes, [2]int{count, 1500})
	}
	for seed, shape := range shapes {
		db := testdb.New(t, testdb.SQLite)
		want := writePages(t, db, rand.New(rand.NewPCG(uint64(seed), 4)), shape[0], shape[1])
		if !slices.Equal(db.Rows(t, "SELECT * FROM t"), want) {
			t.Fatalf("%v: the rows differ", shape)
		}
		for _, change := range []string{"SELECT 1", "DELETE FROM t WHERE n % 2 = 0; INSERT INTO t (id, key) SELECT -1 - id, key || 'x' FROM t"} {
			db.Exec(t, change)
			if got := db.Rows(t, "PRAGMA integrity_check"); got[0] != `"ok"` {
				t.Fatalf("%v, after %s: %s", shape, change, got)
			}
		}
	}
}

func scanned(t *testing.T, tx sink.Tx, parts int) (rows []string, feeds int, err error) {
	table, err := tx.Describe(t.Context())
	ok(t, err)
	all, err := tx.Scan(t.Context(), table, table.All(), parts)
	for i := 0; i < len(all) && err == nil; i++ {
		err = all[i](t.Context(), func(b *batcher.Batch) error {
			for _, row := range b.Rows {
				var line strings.Builder
				for _, v := range row.AppendValues(nil, row.Width()) {
					fmt.Fprint(&line, v.Kind, ":", v, " ")
				}
				rows = append(rows, line.String())
			}
			return nil
		})
	}
	slices.Sort(rows)
	return rows, len(all), err
}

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
		feeds                  int
	}{
		{feeds: 3},
		{settings: "PRAGMA page_size = 512", feeds: 3},
		{settings: "PRAGMA page_size = 65536", feeds: 3},
		{settings: "PRAGMA auto_vacuum = FULL", feeds: 3},
		{column: ", id INTEGER PRIMARY KEY", feeds: 3},
		{settings: "PRAGMA encoding = 'UTF-16'", feeds: 1},
		{column: ", twice AS (2 * x)", feeds: 1},
		{late: "DEFAULT 5", feeds: 1},
	} {
		db := testdb.New(t, testdb.SQLite)
		db.Exec(t, ";"+test.settings+";"+fmt.Sprintf(variedRows, test.column, test.late))
		tx := begin(t, db)
		want, _, err := scanned(t, tx, sink.OwnWrites)
		ok(t, err)
		if got, feeds, err := scanned(t, tx, 3); feeds != test.feeds || !slices.Equal(got, want) || len(got) < 8000 {
			t.Errorf("%+v: %d feeds gave %d rows and %v, which are not the %d wanted", test, feeds, len(got), err, len(want))
		}
	}
}

func TestAScanSeesCommitsThatAreOnlyInTheWAL(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, ";PRAGMA journal_mode = WAL;"+fmt.Sprintf(variedRows, "", ""))
	other, err := sql.Open("sqlite3", db.URL)
	ok(t, err)
	defer func() { ok(t, other.Close()) }()
	oldReader, err := other.Begin()
	ok(t, err)
	ok(t, oldReader.QueryRow("SELECT count(*) FROM t").Scan(new(int)))
	db.Exec(t, "UPDATE t SET s = 'newer'")

	tx := begin(t, db)
	for _, wantFeeds := range []int{1, 3} {
		got, feeds, err := scanned(t, tx, 3)
		if stale := func(row string) bool { return !strings.Contains(row, "newer") }; err != nil || feeds != wantFeeds || slices.ContainsFunc(got, stale) {
			t.Fatalf("got %d feeds and %v, want %d feeds of new rows", feeds, err, wantFeeds)
		}
		_ = oldReader.Rollback()
	}
}

func TestDamagedPagesAreAnErrorOrAreRead(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	db.Exec(t, fmt.Sprintf(variedRows, "", ""))
	sound, err := os.ReadFile(db.URL)
	ok(t, err)
	noticed := 0
	for seed := range uint64(15) {
		r, damaged := rand.New(rand.NewPCG(seed, 5)), slices.Clone(sound)
		for range 300 {
			damaged[len(damaged)/4*3+r.IntN(len(damaged)/4)] = byte(r.Uint32())
		}
		db := testdb.New(t, testdb.SQLite)
		ok(t, os.WriteFile(db.URL, damaged, 0o644))
		if _, _, err := scanned(t, begin(t, db), 2); err != nil {
			noticed++
		}
	}
	if noticed == 0 {
		t.Error("no damage was noticed")
	}
}

func TestADraftIsNeverPublishedOverAFile(t *testing.T) {
	db := testdb.New(t, testdb.SQLite)
	tx := begin(t, db)
	db.Exec(t, "CREATE TABLE theirs (n)")
	if err := tx.Commit(t.Context()); err == nil || !strings.Contains(err.Error(), "another program created it") {
		t.Fatalf("got %v", err)
	}
	if got := db.Rows(t, "SELECT name FROM sqlite_schema"); !slices.Equal(got, []string{`"theirs"`}) {
		t.Fatalf("got %v", got)
	}
}
