package sqlite

import (
	"slices"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

func TestManyDeletesIndexTheirChildrenUntilTheCommit(t *testing.T) {
	file := testdb.New(t, testdb.SQLite)
	file.Exec(t, `CREATE TABLE t (code TEXT COLLATE NOCASE UNIQUE, parent TEXT REFERENCES t (code));
		CREATE TABLE indexed (code TEXT REFERENCES t (code)); CREATE INDEX fit ON indexed (code COLLATE NOCASE);
		CREATE TABLE misindexed (code TEXT REFERENCES t (code)); CREATE INDEX unfit ON misindexed (code)`)
	tx, table := begin(t, file, sink.Options{})
	d, err := table.Describe(t.Context())
	must(t, err)

	locator := batcher.New(nil)
	locator.Add(0, nil, batcher.IntegerValue(1))
	const list = `SELECT coalesce(group_concat(tbl_name ORDER BY tbl_name), '')
		FROM sqlite_schema WHERE name LIKE '%scaffold%'`
	afterDeleting := func(rows int) string {
		deletes := slices.Repeat([]sink.Change{{Op: sink.Delete, Locator: locator.Rows[0]}}, rows)
		_, err := table.Cascade(t.Context(), d, deletes)
		must(t, err)
		found, err := sink.Rows(t.Context(), tx, list)
		must(t, err)
		return found[0].Value(0).String()
	}
	got := []string{afterDeleting(searchesPerScaffold - 1), afterDeleting(1)}
	must(t, tx.Commit(t.Context()))
	got = append(got, file.Rows(t, list)...)
	if want := []string{"", "misindexed,t", `""`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
