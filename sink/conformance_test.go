package sink_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/testenv/testdb"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/connect"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

// suite is one sink under test. Every test here must hold for every sink.
type suite struct {
	*testing.T
	owner   testdb.DB
	db      sink.DB
	waiting chan struct{}
}

func conform(t *testing.T, test func(s suite)) {
	testdb.Each(t, func(t *testing.T, owner testdb.DB) {
		s := suite{T: t, owner: owner, waiting: make(chan struct{}, 1)}
		options := sink.Options{BatchBytes: 8 << 10, Waiting: func() { s.waiting <- struct{}{} }}
		var err error
		s.db, err = connect.Open(owner.URL, options)
		s.ok(err)
		defer s.db.Close()
		test(s)
	})
}

func (s suite) ok(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s suite) equal(got []string, want ...string) {
	if s.Helper(); !slices.Equal(got, want) {
		s.Fatalf("got %.300q, want %.300q", got, want)
	}
}

func (s suite) begin() (opened, *sink.Definition) {
	s.Helper()
	tx, err := s.db.Begin(s.Context(), sink.TxOptions{Lock: []string{"t"}})
	s.ok(err)
	s.Cleanup(tx.Close)
	t, err := tx.Open(s.Context(), "t")
	s.ok(err)
	table, err := t.Describe(s.Context())
	s.ok(err)
	return opened{t, tx}, table
}

func rows(list ...[]batcher.Value) *batcher.Batch {
	b := batcher.New(nil)
	for i, values := range list {
		b.Add(int64(i+1), nil, values...)
	}
	return b
}

func spell(row batcher.Row) string {
	return strings.Trim(fmt.Sprint(row.AppendValues(nil, row.Width())), "[]")
}

var (
	text    = batcher.TextValue
	integer = batcher.IntegerValue
	absent  = batcher.Value{}
)

func (s suite) create(tx opened, parts int) {
	price := batcher.DataValue(batcher.Number, []byte("-1234.05"))
	if s.owner.Kind == testdb.SQLite {
		price = batcher.FloatValue(-1234.05)
	}
	table := &sink.Definition{Keys: [][]int{{1}}, Locator: []int{0}, Columns: []batcher.Column{
		{Name: "id", Type: batcher.TypeInteger}, {Name: "key", Type: batcher.TypeText}, {Name: "price", Type: batcher.TypeDecimal},
		{Name: "ok", Type: batcher.TypeBoolean}, {Name: "day", Type: batcher.TypeDate}, {Name: "at", Type: batcher.TypeTimestamp}, {Name: "doc", Type: batcher.TypeJSON},
	}}
	bulk, err := tx.Create(s.Context(), table, sink.CreateOptions{Parts: parts})
	s.ok(err)
	b := rows(
		[]batcher.Value{integer(1), text("a"), price, batcher.BooleanValue(true), text("1999-12-31"), text("1969-07-20T20:17:40.5"), batcher.DataValue(batcher.JSON, []byte("[1]"))},
		[]batcher.Value{integer(2), text("b")})
	bulk.Encode(b)
	s.ok(bulk.Write(s.Context(), b))
	if w, ok := bulk.(sink.KeyWriter); ok {
		s.ok(w.WriteKeys(s.Context(), rows([]batcher.Value{text("a")}, []batcher.Value{text("b")})))
	}
	s.ok(bulk.Finish(s.Context()))
}

func TestCreateStoresEveryTypeUnderAUniqueKey(t *testing.T) {
	conform(t, func(s suite) {
		tx, table := s.begin()
		if table != nil {
			s.Fatal("described a table that does not exist")
		}
		s.create(tx, 3)
		s.ok(tx.tx.Commit(s.Context()))
		s.equal(s.owner.Rows(s.T, "SELECT * FROM t ORDER BY key"), `1 "a" -1234.05 1 "1999-12-31" "1969-07-20 20:17:40.5" "[1]"`, `2 "b" NULL NULL NULL NULL NULL`)
		if _, err := testdb.Run(s.owner.URL, "INSERT INTO t (id, key) VALUES (3, 'a')"); err == nil {
			s.Error("the key is not unique")
		}
	})
}

func TestCloseTakesBackACreation(t *testing.T) {
	conform(t, func(s suite) {
		tx, _ := s.begin()
		s.create(tx, 1)
		tx.tx.Close()
		tx, table := s.begin()
		s.create(tx, 3)
		tx.tx.Close()
		if s.owner.Kind == testdb.Postgres {
			s.equal(s.owner.Rows(s.T, "SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename LIKE '%staging%'"))
		}
		if _, again := s.begin(); table != nil || again != nil {
			s.Fatal("the table exists")
		}
	})
}

const ownTable = `CREATE TABLE t (code VARCHAR(5) NOT NULL PRIMARY KEY, n INTEGER DEFAULT 7 CHECK (n > 0), price NUMERIC(6,2), UNIQUE (n, price));
	INSERT INTO t VALUES ('a', 1, NULL), ('b', 2, NULL)`

func TestDescribeGivesLimitsAndKeys(t *testing.T) {
	conform(t, func(s suite) {
		s.owner.Exec(s.T, ownTable)
		_, table := s.begin()
		var got []string
		for _, c := range table.Columns[:3] {
			got = append(got, fmt.Sprintf("%s %s %d %d,%d %t %q", c.Name, c.Type, c.Length, c.Precision, c.Scale, c.NotNull, c.Default))
		}
		s.equal(append(got, fmt.Sprint(table.Keys)), `code text 5 0,0 true ""`, `n integer 0 0,0 false "7"`, `price decimal 0 6,2 false ""`, "[[0] [1 2]]")
	})
}

// change makes a change to ownTable. A row that is to be found must be there.
func (s suite) change(tx opened, table *sink.Definition, op sink.Op, code string, n batcher.Value) sink.Change {
	c := sink.Change{Op: op, Values: rows([]batcher.Value{text(code), n}).Rows[0]}
	if op == sink.Insert {
		return c
	}
	found, err := tx.Find(s.Context(), table, rows([]batcher.Value{text(code)}).Rows, sink.FindOptions{By: []int{0}, Columns: table.Locator, Lock: true})
	s.ok(err)
	c.Locator = found.Rows[0]
	return c
}

type opened struct {
	sink.Table
	tx sink.Tx
}

func TestWriteRefusesOnlyTheBadChanges(t *testing.T) {
	conform(t, func(s suite) {
		s.owner.Exec(s.T, ownTable)
		tx, table := s.begin()
		changes := []sink.Change{
			s.change(tx, table, sink.Delete, "b", absent), s.change(tx, table, sink.Update, "a", integer(-1)), s.change(tx, table, sink.Update, "a", integer(5)),
			s.change(tx, table, sink.Insert, "c", absent), s.change(tx, table, sink.Insert, "c", integer(3)), s.change(tx, table, sink.Insert, "d", integer(4))}
		for _, trial := range []bool{true, false} {
			outcomes, err := tx.Write(s.Context(), table, changes, sink.WriteOptions{ReadBack: true, Trial: trial})
			s.ok(err)
			var got []string
			for _, o := range outcomes {
				if got = append(got, fmt.Sprint(o.Refusal != "")); o.Stored != nil {
					got[len(got)-1] = fmt.Sprint(o.Stored.Value(0), o.Stored.Value(1))
				}
			}
			s.equal(got, "false", "true", "a 5", "c 7", "true", "d 4")
		}
		s.equal(s.owner.Rows(s.T, "SELECT code, n FROM t ORDER BY 1"), `"a" 1`, `"b" 2`)
		s.ok(tx.tx.Commit(s.Context()))
		s.equal(s.owner.Rows(s.T, "SELECT code, n FROM t ORDER BY 1"), `"a" 5`, `"c" 7`, `"d" 4`)
	})
}

func TestFindNumbersRowsByTheirKeys(t *testing.T) {
	conform(t, func(s suite) {
		s.owner.Exec(s.T, ownTable)
		tx, table := s.begin()
		found, err := tx.Find(s.Context(), table, rows([]batcher.Value{text("b")}, []batcher.Value{text("'")}, []batcher.Value{text("a")}).Rows, sink.FindOptions{By: []int{0}, Columns: []int{1}})
		s.ok(err)
		var got []string
		for _, row := range found.Rows {
			got = append(got, fmt.Sprint(row.Line(), " ", spell(row)))
		}
		s.equal(slices.Sorted(slices.Values(got)), "0 2", "2 1")
	})
}

func TestScanInPartsSeesEachRowOnce(t *testing.T) {
	conform(t, func(s suite) {
		const count = 40_000
		s.owner.Exec(s.T, fmt.Sprintf(`CREATE TABLE t (n INTEGER, pad TEXT);
			WITH RECURSIVE i (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM i WHERE n < %d) INSERT INTO t SELECT n, '%s' FROM i`, count, strings.Repeat("x", 300)))
		tx, table := s.begin()
		feeds, err := tx.Scan(s.Context(), table, sink.ScanOptions{Columns: []int{0}, Parts: 3})
		s.ok(err)
		seen, total := map[int64]bool{}, 0
		for _, feed := range feeds {
			s.ok(feed(s.Context(), func(b *batcher.Batch) error {
				for _, row := range b.Rows {
					seen[row.Value(0).Int()] = true
				}
				total += len(b.Rows)
				return nil
			}))
		}
		few, _ := tx.Exceeds(s.Context(), count/10)
		many, _ := tx.Exceeds(s.Context(), count*10)
		s.equal([]string{fmt.Sprint(len(feeds), len(seen), total, few, many)}, fmt.Sprint(3, count, count, true, false))
	})
}

func TestAlterAddsAndWidens(t *testing.T) {
	conform(t, func(s suite) {
		tx, _ := s.begin()
		s.create(tx, 1)
		s.ok(tx.tx.Commit(s.Context()))
		tx, table := s.begin()
		for _, name := range []string{"price", "ok", "day", "new"} {
			s.ok(tx.Alter(s.Context(), table, batcher.Column{Name: name, Type: batcher.TypeText}))
		}
		s.ok(tx.tx.Commit(s.Context()))
		s.equal(s.owner.Rows(s.T, `SELECT price, ok, day, "new" FROM t WHERE id = 1`), `"-1234.05" "true" "1999-12-31" NULL`)
	})
}

func TestRunsOnOneTableTakeTurns(t *testing.T) {
	conform(t, func(s suite) {
		first, _ := s.begin()
		s.create(first, 2)
		ctx, cancel := context.WithCancel(s.Context())
		go func() {
			<-s.waiting
			cancel()
		}()
		if _, err := s.db.Begin(ctx, sink.TxOptions{Lock: []string{"t"}}); !errors.Is(err, context.Canceled) {
			s.Fatalf("a wait that was cancelled gave %v", err)
		}
		committed := make(chan error)
		go func() {
			<-s.waiting
			committed <- first.tx.Commit(s.Context())
		}()
		_, table := s.begin()
		if s.ok(<-committed); table == nil {
			s.Fatal("the second run does not see what the first did")
		}
	})
}

func TestQueryTakesParametersAndCannotWrite(t *testing.T) {
	conform(t, func(s suite) {
		s.owner.Exec(s.T, ownTable)
		found, err := sink.Rows(s.Context(), s.db, "SELECT code, n FROM t WHERE n > $1 AND code <> $2", integer(1), text("'"))
		s.ok(err)
		s.equal([]string{spell(found[0])}, "b 2")
		if _, err := sink.Rows(s.Context(), s.db, "DELETE FROM t"); err == nil {
			s.Error("a query wrote")
		}
	})
}
