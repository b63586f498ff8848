package main

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/loader/loader/internal/testenv/testbucket"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/internal/testenv/testkafka"
)

// These tests are of how a PostgreSQL server or database is set up. The cases have what depends only on its tables.

// wantTranscript replays a transcript with the cases' prelude.
func wantTranscript(t *testing.T, url, transcript string) {
	t.Helper()
	sameTranscript(t, replay(t, t.TempDir(), url, readFile(t, "testdata/prelude.sh"), transcript), transcript)
}

// restricted is a database with a table t, and a role that may change its rows and create nothing.
type restricted struct {
	owner testdb.DB
	role  string
	url   string
}

func newRestricted(t *testing.T) restricted {
	server := testdb.New(t, testdb.Postgres)
	role := "role_" + strings.ToLower(rand.Text())
	server.Exec(t, "CREATE ROLE "+role+" LOGIN PASSWORD 'test'")
	t.Cleanup(func() { server.Exec(t, "DROP ROLE "+role) })

	owner := server.Apart(t)
	owner.Exec(t, `REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE TABLE t (sku text PRIMARY KEY, v text);
		GRANT SELECT, INSERT, UPDATE, DELETE ON t TO `+role)
	return restricted{owner: owner, role: role, url: owner.URL + "&user=" + role + "&password=test"}
}

const schemasOfRecords = `SELECT DISTINCT schemaname FROM pg_tables WHERE tablename ~ '^(_loader|river)_'`

func TestARoleWithoutCreateUsesAStateSchema(t *testing.T) {
	t.Parallel()
	db := newRestricted(t)
	folder := t.TempDir()
	writeFile(t, filepath.Join(folder, "t.csv"), "sku,v\na,1\nb,2,3\n")
	writeFile(t, filepath.Join(folder, "job.yaml"), "state-schema: loader_state\n")

	remedy := `CREATE SCHEMA loader_state AUTHORIZATION "` + db.role + `"`
	wantRun(t, folder, db.url, "loader t.csv", exitFailed, remedy, "--state-schema loader_state")
	wantRun(t, folder, db.url, "loader t.csv --state-schema loader_state", exitFailed, "GRANT USAGE, CREATE ON SCHEMA")
	db.owner.Exec(t, remedy)

	wantRun(t, folder, db.url, "loader t.csv --state-schema loader_state", exitRejected, "1 inserted")
	wantRows(t, db.owner, "SELECT * FROM t", `"a" "1"`)
	wantRun(t, folder, db.url, "LOADER_STATE_SCHEMA=loader_state loader runs --table t", exitDone, "public.t")
	wantRun(t, folder, db.url, "loader rejects 1 -c job.yaml", exitDone, "b,2,3")
	wantRun(t, folder, db.url, "loader t.csv -c job.yaml --table other", exitFailed, "grant CREATE on schema public")
	wantRun(t, folder, db.url+"&state_schema=loader_state", "loader undo 1", exitDone, "1 deleted")
	wantRows(t, db.owner, "SELECT * FROM t", "")
	wantRows(t, db.owner, schemasOfRecords, `"loader_state"`)
}

func TestAStateSchemaHoldsEveryKindOfRecord(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.Postgres).Apart(t)
	folder := t.TempDir()
	topic := testkafka.New(t, 1)
	writeFile(t, filepath.Join(folder, "e.jsonl"), `{"id": 1, "ts": "2024-01-01T00:00:00Z"}`+"\n")
	run := func(script string, texts ...string) {
		t.Helper()
		wantRun(t, folder, db.URL, "export LOADER_STATE_SCHEMA='Our $1 state'; "+script, exitDone, texts...)
	}

	run(largeFile+"loader t.csv --workers 4", "created schema Our $1 state")
	run("loader t.csv --dry-run && loader t.csv --explain", "60,000 unchanged")
	run("loader distinct e.jsonl --field id --time ts --table seen")
	run("loader distinct --stored --table seen", "2024-01-01")
	run("loader query 'SELECT distinct_count FROM seen'", "1")
	run("loader print e.jsonl --to " + topic.URL)
	run("loader "+topic.URL+" --table events --column id:integer --column ts:text", "1 inserted")
	run("loader " + topic.URL + " --table events")
	wantRows(t, db, "SELECT count(*) FROM events", "1")
	wantRows(t, db, schemasOfRecords, `"Our $1 state"`)

	wantRun(t, folder, db.URL, "loader t.csv --state-schema pg_mine", exitUsage, "--state-schema must")
	writeFile(t, filepath.Join(folder, "jobs.yaml"), "jobs: {a: {table: a}, b: {table: b, state-schema: other}}")
	wantRun(t, folder, db.URL, "loader serve -c jobs.yaml --listen 127.0.0.1:0", exitUsage, "job b has a state-schema")
}

func TestADaemonIsReadyOnlyWhileItsQueueWorks(t *testing.T) {
	t.Parallel()
	db := newRestricted(t)
	b := testbucket.New(t)
	b.Put("in/a.csv", "sku,v\na,1\n")
	p := startDaemon(t, t.TempDir(), db.url, fmt.Sprintf(watchBucket, b.Name, b.Endpoint)+" --state-schema state")
	awaitReadiness := func(want int) {
		t.Helper()
		eventually(t, fmt.Sprint("/readyz answers ", want), func() bool {
			status, _ := p.get("/readyz")
			return status == want
		})
	}

	p.awaitLog("cannot share files")
	awaitReadiness(http.StatusServiceUnavailable)

	db.owner.Exec(t, "CREATE SCHEMA state AUTHORIZATION "+db.role)
	awaitReadiness(http.StatusOK)
	p.awaitLog("moved a file")
	p.awaitPage("/api/v1/runs?table=public.t", `"status":"committed"`)
	p.awaitPage("/api/v1/tables/public.t/count", `{"count":1}`)
	if _, tables := p.get("/api/v1/tables"); strings.Contains(tables, "river") {
		t.Errorf("the console lists the queue: %s", tables)
	}
	wantRows(t, db.owner, schemasOfRecords, `"state"`)

	db.owner.Exec(t, "REVOKE UPDATE ON state.river_job FROM "+db.role)
	awaitReadiness(http.StatusServiceUnavailable)
	db.owner.Exec(t, "GRANT UPDATE ON state.river_job TO "+db.role)
	awaitReadiness(http.StatusOK)
}

func TestARunOutlastsTheServersLimitsOnTime(t *testing.T) {
	t.Parallel()
	db := newRestricted(t)
	limits := []string{"idle_in_transaction_session_timeout", "statement_timeout", "transaction_timeout"}
	for _, limit := range limits {
		if number(db.owner, "SELECT count(current_setting('"+limit+"', true))") == 1 {
			db.owner.Exec(t, "ALTER ROLE "+db.role+" SET "+limit+" = '500ms'")
		}
	}
	db.owner.Exec(t, "GRANT CREATE ON SCHEMA public TO "+db.role+`;
		CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.6); RETURN NULL; END';
		CREATE TRIGGER slow AFTER INSERT ON t EXECUTE FUNCTION slow()`)

	// The file ends only once the run has been idle for longer than the limit, or has been cut off for that.
	const slowFile = `idle="SELECT count(*) FROM pg_stat_activity WHERE usename = '%s' AND state = 'idle in transaction'
			AND state_change < now() - interval '600ms'"
		{ echo sku,v; for _ in {1..100}; do [ "$(sql "$idle")" = 1 ] && break; sleep 0.1; done; echo a,1; } | `
	script := "export OWNER_DB='" + db.owner.URL + "'; " + fmt.Sprintf(slowFile, db.role) + "loader - --table t"
	wantRun(t, t.TempDir(), db.url, script, exitDone, "1 inserted")

	// A user's own SQL stays under the limit, and so does a run whose URL asks for one.
	wantRun(t, t.TempDir(), db.url, "loader query 'SELECT pg_sleep(5)'", exitFailed, "statement timeout")
	const load = `printf 'sku,v\nb,2\n' | loader - --table t`
	wantRun(t, t.TempDir(), db.url+"&statement_timeout=500", load, exitFailed, "statement timeout")
	wantRows(t, db.owner, "SELECT sku FROM t", `"a"`)
}

func TestACharacterThatTheEncodingLacksRejectsItsRow(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.Postgres).InEncoding(t, "LATIN1")
	const transcript = `$ printf 'sku,v\na,café\nb,5 €\nc,x\n' >€.csv; load €.csv
3 read, 2 inserted, 1 rejected
rejected: €.csv:3: REASON
[exit 3]
$ show 'sku, v'; loader rejects 1 | grep -o -e '^€.csv' -e 'b,5 €'
"a" "café"
"c" "x"
€.csv
b,5 €
$ csv 'sku,v\na,€\n€,1\nd,y\n'
3 read, 1 inserted, 2 rejected
rejected: t.csv:2: REASON
rejected: t.csv:3: REASON
[exit 3]
$ undo 2 && undo 1
1 deleted
2 deleted
# So few keys are looked up, and not scanned for.
$ numbered 3000 >large.csv; load large.csv --table large; csv 'sku,v\n€,1\nk2,y\n' --table large
3,000 read, 3,000 inserted
2 read, 1 updated, 1 rejected
rejected: t.csv:2: REASON
[exit 3]
$ csv 'sku,цена\na,1\n' --table names 2>&1 | grep -o 'with --rename'
with --rename
[exit 1]
`
	const reason = `character with byte sequence 0xe2 0x82 0xac in encoding "UTF8" has no equivalent in encoding "LATIN1"`
	wantTranscript(t, db.URL, strings.ReplaceAll(transcript, "REASON", reason))
}

func TestARunSaysThatItMadeASchema(t *testing.T) {
	t.Parallel()
	wantTranscript(t, testdb.New(t, testdb.Postgres).Apart(t).URL, `$ csv 'sku\na\n' --table rwa.w --dry-run
1 read, 1 inserted
note: there was no schema rwa, so the run creates it (check --table if that is not what you meant)
$ load t.csv --table rwa.w
1 read, 1 inserted
note: there was no schema rwa, so the run creates it (check --table if that is not what you meant)
$ load t.csv --table rwa.x
1 read, 1 inserted
`)
}
