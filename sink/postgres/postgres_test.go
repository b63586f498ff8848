package postgres

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

// These tests are of what only this sink does. The conformance suite in package sink has the rest.

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newDatabase returns a database that no other test uses, as its owner and the sink see it.
func newDatabase(t *testing.T) (testdb.DB, sink.DB) {
	owner := testdb.New(t, testdb.Postgres).Apart(t)
	db, err := Driver.Open(owner.URL, sink.Options{})
	must(t, err)
	t.Cleanup(db.Close)
	return owner, db
}

func begin(t *testing.T, db sink.DB, lock ...string) sink.Tx {
	t.Helper()
	tx, err := db.Begin(t.Context(), sink.TxOptions{Lock: lock})
	must(t, err)
	t.Cleanup(tx.Close)
	return tx
}

// create makes an empty table, on several connections if the sink will.
func create(t *testing.T, tx sink.Tx, name string) {
	t.Helper()
	table, err := tx.Open(t.Context(), name)
	must(t, err)
	d := &sink.Definition{Columns: []batcher.Column{{Name: "id", Type: batcher.TypeInteger}}, Locator: []int{0}}
	bulk, err := table.Create(t.Context(), d, sink.CreateOptions{Parts: 2})
	must(t, err)
	must(t, bulk.Finish(t.Context()))
}

func expectRows(t *testing.T, owner testdb.DB, query string, want ...string) {
	t.Helper()
	if got := owner.Rows(t, query); !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", query, got, want)
	}
}

const countStaging = `SELECT count(*) FROM pg_tables WHERE tablename LIKE '\_loader\_staging\_%'`

func TestLocksHaveTheNumbersThatReleasesUse(t *testing.T) {
	owner, db := newDatabase(t)
	begin(t, db, "Items", "other.prices")
	for _, name := range []string{`loader:"public"."items"`, `loader:"other"."prices"`} {
		expectRows(t, owner, fmt.Sprintf("SELECT pg_try_advisory_xact_lock(%d)", int64(xxh3.HashString(name))), "0")
	}
}

func TestStagingTablesLastAsLongAsTheirTransaction(t *testing.T) {
	owner, db := newDatabase(t)
	tx := begin(t, db, "a", "b")
	create(t, tx, "a")
	create(t, tx, "b")
	// Nothing would tell another run that this one's staging table is in use, so it gets none.
	create(t, tx, "unlocked")
	expectRows(t, owner, countStaging, "2")

	owner.Exec(t, "CREATE TABLE _loader_staging_1_2_killed ()")
	begin(t, db, "another").Close()
	expectRows(t, owner, countStaging, "2")

	tx.Close()
	expectRows(t, owner, countStaging, "0")
}

func TestTwoTablesAreCreatedInANewSchema(t *testing.T) {
	owner, db := newDatabase(t)
	tx := begin(t, db, "fresh.a", "fresh.b")
	create(t, tx, "fresh.a")
	create(t, tx, "fresh.b")
	must(t, tx.Commit(t.Context()))
	expectRows(t, owner, "SELECT count(*) FROM pg_tables WHERE schemaname = 'fresh'", "2")
}

func TestReadKeepsItsConnectionUntilClose(t *testing.T) {
	owner, db := newDatabase(t)
	const count = `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND application_name = 'loader'`
	for range 3 {
		must(t, db.Read(t.Context(), "", func(sink.Snapshot) error { return nil }))
	}
	expectRows(t, owner, count, "1")

	db.Close()
	// A backend takes a moment to exit.
	for deadline := time.Now().Add(10 * time.Second); owner.Rows(t, count)[0] != "0"; {
		if time.Now().After(deadline) {
			t.Fatal("a connection is still open")
		}
	}
}
