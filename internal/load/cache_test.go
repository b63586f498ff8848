package load_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/testenv/testdb"
)

const cachedRows = 400

// cachedTable is a table of version 1 that has a cache. It has a server to itself, since any transaction that is open
// on a server makes rows count as newly written.
type cachedTable struct {
	t   *testing.T
	db  testdb.DB
	job load.Job
}

func newCachedTable(t *testing.T, server testdb.DB, create string) cachedTable {
	server.Exec(t, "SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public; "+create)
	c := cachedTable{t: t, db: server, job: newJob(t, server, config.Tuning{})}
	c.job.SetAlwaysCaches(true)
	c.job.Mode = config.Sync
	run(t, withFile(t, c.job, version(cachedRows, 1)))
	return c
}

func ownServer(t *testing.T) testdb.DB {
	testdb.New(t, testdb.Postgres) // This skips the test where there is no PostgreSQL.
	server, err := testdb.Start("autovacuum=off")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	if server.Restart == nil {
		t.Skip("this needs a server of its own")
	}
	return testdb.DB{Kind: testdb.Postgres, URL: server.URL}
}

// reload checks that the table ends as the first so many rows of version 1, and how many rows were scanned for that.
func (c cachedTable) reload(rows int, wantScanned int64) catalog.Counts {
	c.t.Helper()
	report := run(c.t, withFile(c.t, c.job, version(rows, 1)))
	got := c.db.Rows(c.t, "SELECT count(*), count(*) FILTER (WHERE version = 1 AND sku LIKE 'k%') FROM t")[0]
	if scanned := rowsOutOf(report, "digest rows"); got != fmt.Sprint(rows, rows) || scanned != wantScanned {
		c.t.Errorf("it scanned %d rows, counted %+v and left %s", scanned, report.Counts, got)
	}
	return report.Counts
}

func TestACacheOfDigests(t *testing.T) {
	if testing.Short() {
		t.Skip("this starts a server")
	}
	server := ownServer(t)
	const ownTable = "CREATE TABLE t (id serial PRIMARY KEY, sku text UNIQUE, version integer)"
	for _, create := range []string{"", ownTable} {
		t.Run("spares the scan, also after a run's own changes", func(t *testing.T) {
			c := newCachedTable(t, server, create)
			c.reload(cachedRows, 0)
			c.reload(cachedRows-3, 0)
			c.reload(cachedRows+2, 0)
			c.reload(cachedRows+2, 5)
		})
		t.Run("hides no edit", func(t *testing.T) { testEditsUnderACache(t, server, create) })
		t.Run("hides no edit by a transaction that was open", func(t *testing.T) {
			testAnOpenTransactionUnderACache(t, server, create)
		})
	}
}

func testEditsUnderACache(t *testing.T, server testdb.DB, create string) {
	edits := []struct {
		statement string
		scanned   int64
	}{
		{statement: "UPDATE t SET version = 2 WHERE sku = 'k1'", scanned: 1},
		{statement: "UPDATE t SET version = 2 WHERE sku = 'k1'; COMMIT; VACUUM FREEZE t", scanned: 1},
		{statement: "DELETE FROM t WHERE sku = 'k1'", scanned: cachedRows - 1},
		{statement: "UPDATE t SET sku = 'other' WHERE sku = 'k1'", scanned: 1 + cachedRows},
		{statement: "ALTER TABLE t ALTER version TYPE bigint USING version + (sku = 'k1')::int", scanned: cachedRows},
		{statement: "ALTER TABLE t DROP version; ALTER TABLE t ADD version integer DEFAULT 1", scanned: cachedRows},
		{statement: "DELETE FROM _loader_digests WHERE kind = 2", scanned: cachedRows},
		{statement: "UPDATE _loader_digests SET data = 'damaged'", scanned: cachedRows},
	}
	for _, edit := range edits {
		c := newCachedTable(t, server, create)
		for statement := range strings.SplitSeq(edit.statement, "; COMMIT; ") {
			server.Exec(t, statement)
		}
		c.reload(cachedRows, edit.scanned)
	}
}

// The transaction is older than the rows, and edits one from a savepoint after the cache has been saved.
func testAnOpenTransactionUnderACache(t *testing.T, server testdb.DB, create string) {
	conn, err := pgconn.Connect(t.Context(), server.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(context.WithoutCancel(t.Context())) }()
	exec := func(statements string) {
		if _, err := conn.Exec(t.Context(), statements).ReadAll(); err != nil {
			t.Fatal(err)
		}
	}

	exec("BEGIN; SELECT pg_current_xact_id(); SAVEPOINT early; CREATE TEMP TABLE scratch ()")
	c := newCachedTable(t, server, create)
	exec("UPDATE t SET version = 2 WHERE sku = 'k1'; COMMIT")
	if counts := c.reload(cachedRows, cachedRows); counts.Updated != 1 {
		t.Errorf("got %+v", counts)
	}
	c.reload(cachedRows, 1)
}
