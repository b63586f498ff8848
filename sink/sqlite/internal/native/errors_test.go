package native

import (
	"errors"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// run runs a statement to its end.
func run(c *Conn, statement string) error {
	stmt, err := c.Compile(statement)
	if err != nil {
		return err
	}
	defer stmt.Close()
	_, err = stmt.Fetch(batcher.New(nil), 0, 1024)
	return err
}

func TestBlame(t *testing.T) {
	const insert = "INSERT INTO t (v) VALUES "
	for _, test := range []struct {
		setUp, statement string
		want             Blame
	}{
		{statement: insert + "(NULL)", want: Row},
		{statement: insert + "(1), (1)", want: Row},
		{statement: "INSERT INTO t VALUES ('one', 1)", want: Row},
		{statement: insert + "(zeroblob(2000000000))", want: Row},
		{setUp: "CREATE INDEX i ON t (v ->> 'a')", statement: insert + "('{')", want: Row},
		{setUp: "CREATE INDEX i ON t (date(v))", statement: insert + "('now')", want: Row},
		{setUp: "CREATE TABLE s (n INTEGER) STRICT", statement: "INSERT INTO s VALUES ('x')", want: Row},

		{statement: insert + "(missing(1))", want: Run},
		{setUp: "CREATE TRIGGER g AFTER INSERT ON t BEGIN DELETE FROM gone; END", statement: insert + "(1)", want: Run},
		{setUp: "CREATE VIEW w AS SELECT 1", statement: "INSERT INTO w VALUES (1)", want: Run},

		{setUp: "PRAGMA query_only = 1", statement: insert + "(1)", want: Outage},
		{setUp: "PRAGMA max_page_count = 5", statement: insert + "(zeroblob(100000))", want: Outage},
	} {
		c, err := Open(":memory:")
		if err != nil {
			t.Fatal(err)
		}
		err = run(c, "CREATE TABLE t (id INTEGER PRIMARY KEY, v NOT NULL UNIQUE)")
		if err == nil && test.setUp != "" {
			err = run(c, test.setUp)
		}
		if err != nil {
			t.Fatal(err)
		}

		err = run(c, test.statement)
		if err == nil || BlameOf(err) != test.want || errors.Is(err, sink.ErrUnavailable) != (test.want == Outage) {
			t.Errorf("%+v: got %v, with the blame %d", test, err, BlameOf(err))
		}
		if err := c.Close(); err != nil {
			t.Fatal(err)
		}
	}
}
