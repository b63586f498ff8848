package sqlite

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
)

func newConfinedDB(t *testing.T) *database {
	file := testdb.New(t, testdb.SQLite)
	file.Exec(t, "CREATE TABLE t (n INTEGER)")
	return newDatabase(file.URL, sink.Options{})
}

func TestConfinedBoundsMemoryOnlyForItself(t *testing.T) {
	db := newConfinedDB(t)
	const large = "hex(zeroblob(10000000 + abs(random() % 2)))"
	const doubling = "WITH RECURSIVE r (s) AS (SELECT 'x' UNION ALL SELECT s || s FROM r) SELECT max(s) FROM r"
	for statement, want := range map[string]string{
		doubling: "needs over 128 MiB",
		"SELECT " + strings.Repeat(large+", ", 100) + "1": "needs over 128 MiB",
		"SELECT zeroblob(20000000), zeroblob(20000000)":   "over 32 MiB",
	} {
		err := db.Confined(t.Context(), statement, nil)
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, sink.ErrUnavailable) {
			t.Errorf("%.60s: got %v, want %q", statement, err, want)
		}
	}

	limit, err := sink.Rows(t.Context(), db, "PRAGMA hard_heap_limit")
	must(t, err)
	if got := limit[0].Value(0).Int(); got != 0 {
		t.Errorf("this process is limited to %d bytes", got)
	}
}

// The first row fills a batch, and each of the others is one call that would take hours.
func TestConfinedStopsAFunctionThatCannotBeInterrupted(t *testing.T) {
	db := newConfinedDB(t)
	const zeros = "hex(zeroblob(8000000))"
	for _, slow := range []string{
		"instr(" + zeros + ", hex(zeroblob(4000000)) || 'x')",
		zeros + " LIKE '%' || hex(zeroblob(20000)) || 'x'",
	} {
		stopped := errors.New("stopped")
		ctx, cancel := context.WithCancelCause(t.Context())
		statement := "SELECT zeroblob(100000) UNION ALL SELECT zeroblob(100000) UNION ALL SELECT " + slow
		err := db.Confined(ctx, statement, func(*batcher.Batch) error {
			cancel(stopped)
			return nil
		})
		cancel(nil)
		if !errors.Is(err, stopped) {
			t.Errorf("%s: got %v", slow, err)
		}
	}
}
