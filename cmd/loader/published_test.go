package main

import (
	"strings"
	"testing"

	"github.com/loader/loader/internal/testenv/testdb"
)

const publishAll = "CREATE PUBLICATION everything FOR ALL TABLES"

// withoutReplicaIdentity lists the published tables that the server would refuse to update or delete from.
const withoutReplicaIdentity = `SELECT c.relname FROM pg_publication_tables p
	JOIN pg_class c ON c.oid = format('%I.%I', p.schemaname, p.tablename)::regclass
	WHERE c.relreplident <> 'f' AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)`

func TestAFirstRunInAPublishedDatabase(t *testing.T) {
	t.Parallel()
	db := testdb.New(t, testdb.Postgres).Apart(t)
	db.Exec(t, publishAll)

	const transcript = `$ csv 'sku,v\na,1\nb,2\n' &&
> csv 'sku,v\na,3\nc,4\n' --mode sync --max-deletes 1 --keep-runs 1 && undo 2
2 read, 2 inserted
2 read, 1 inserted, 1 updated, 1 deleted
1 inserted, 1 updated, 1 deleted
$ printf 'word\nx\nx\n' >log.csv; brief log.csv --mode append && undo 4
2 read, 2 inserted
2 deleted
`
	sameTranscript(t, replay(t, t.TempDir(), db.URL, readFile(t, "testdata/prelude.sh"), transcript), transcript)
	wantRows(t, db, withoutReplicaIdentity, "")
}

func TestAReleasedDatabaseThatWasPublishedSince(t *testing.T) {
	t.Parallel()
	release := releaseFixture{folder: releaseFolderPrefix + "09a577a"}
	ran := 0
	for _, c := range release.cases(t) {
		if !strings.HasPrefix(c.name, "undo passes back through each state") {
			continue
		}
		ran++
		t.Run(c.name, func(t *testing.T) {
			db := testdb.New(t, testdb.Postgres).Apart(t)
			release.restore(t, db)
			db.Exec(t, publishAll)
			sameTranscript(t, release.run(t, db, c.transcript), c.transcript)
			wantRows(t, db, withoutReplicaIdentity, "")
		})
	}
	if ran == 0 {
		t.Fatal("the release has no cases of undo")
	}
}
