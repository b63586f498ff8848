package loader_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/loader/loader"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/testenv/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func fromText(name, text string) loader.Pipeline {
	return loader.FromReader(name, strings.NewReader(text))
}

func mustLoad(t *testing.T, p loader.Pipeline, db testdb.DB, target config.Target) loader.Result {
	t.Helper()
	result, err := p.Load(t.Context(), db.URL, target)
	if _, onlyRejected := errors.AsType[*loader.RejectedError](err); err != nil && !onlyRejected {
		t.Fatal(err)
	}
	return result
}

func wantRows(t *testing.T, db testdb.DB, query string, want ...string) {
	t.Helper()
	if got := db.Rows(t, query); !slices.Equal(got, want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestFromReaderNamesTheTableAndIsReadOnce(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		feed := fromText("Stock List.jsonl", `{"sku": "a", "n": 1}`+"\n")
		_, err := feed.Filter("n >").Load(t.Context(), db.URL, config.Target{})
		wantError(t, err, "filter n >") // This fails before it reads, and so leaves the reader alone.
		mustLoad(t, feed, db, config.Target{})

		_, err = feed.Load(t.Context(), db.URL, config.Target{Mode: config.Sync, Force: true})
		wantError(t, err, "Stock List.jsonl: the reader is used up")
		_, err = feed.Drop("n").Count(t.Context())
		wantError(t, err, "used up")
		wantError(t, loader.Read("examples/shop.csv").LeftJoin(feed, "sku").Print(t.Context(), io.Discard), "used up")
		wantRows(t, db, "SELECT sku, n FROM stock_list", `"a" 1`)
	})
}

func TestFromReaderOnBothSidesOfAJoin(t *testing.T) {
	var got strings.Builder
	side := fromText("feed.csv", "k,b\n2,y\n")
	if err := fromText("feed.csv", "k,a\n1,w\n2,x\n").Join(side, "k").Print(t.Context(), &got); err != nil {
		t.Fatal(err)
	}
	if got.String() != "k,a,b\n2,x,y\n" {
		t.Errorf("got %q", got.String())
	}

	same := fromText("feed.csv", "k\n1\n")
	_, err := same.Join(same, "k").Count(t.Context())
	wantError(t, err, "used up")
}

func TestFromReaderReportsAFailedRead(t *testing.T) {
	broken := io.MultiReader(strings.NewReader("k\n1\n"), iotest.ErrReader(errors.New("connection lost")))
	_, err := loader.FromReader("feed.csv", broken).Count(t.Context())
	wantError(t, err, "connection lost")
}

func TestStagesAreValidatedInTheirPlaces(t *testing.T) {
	pass := func(loader.Row) error { return nil }
	shop := loader.From(config.Input{Files: []string{"examples/shop.csv"}, Stages: []config.Stage{{Filter: "true"}}})

	_, err := shop.Map("x", "").Count(t.Context())
	wantError(t, err, "stage 2: each name needs a value")
	_, err = shop.MapFunc(pass).Sort().Count(t.Context())
	wantError(t, err, "stage 3: a stage must have exactly one")
	_, err = shop.Join(shop.MapFunc(pass).PartitionBy(999, "sku"), "sku").Count(t.Context())
	wantError(t, err, "stage 2: stage 3: partition-by needs")
	_, err = shop.Join(fromText("side.csv", "sku\n")).Count(t.Context())
	wantError(t, err, "stage 2: a join needs")
}

func TestUndo(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		const query = "SELECT sku, n FROM stock ORDER BY sku"
		first := mustLoad(t, fromText("stock.csv", "sku,n\na,1\nb,2\n"), db, config.Target{})
		second := mustLoad(t, fromText("stock.csv", "sku,n\na,5\nc,3\n"), db, config.Target{})

		if _, err := loader.Undo(t.Context(), db.URL, first.Run, loader.UndoOptions{}); !errors.Is(err, loader.ErrRefused) {
			t.Errorf("undoing a run under a later one gave %v", err)
		}
		_, err := loader.Undo(t.Context(), db.URL, 99, loader.UndoOptions{})
		wantError(t, err, "there is no run 99")
		_, err = loader.Undo(t.Context(), db.URL, second.Run, loader.UndoOptions{Tuning: config.Tuning{Workers: -1}})
		wantError(t, err, "--workers")

		for _, dryRun := range []bool{true, false} {
			wantRows(t, db, query, `"a" 5`, `"b" 2`, `"c" 3`)
			result, err := loader.Undo(t.Context(), db.URL, second.Run, loader.UndoOptions{DryRun: dryRun})
			if err != nil || result.Updated != 1 || result.Deleted != 1 {
				t.Errorf("dry run %t: %+v, %v", dryRun, result, err)
			}
		}
		wantRows(t, db, query, `"a" 1`, `"b" 2`)
	})
}

func TestUndoCascadesOnlyIfAsked(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		db.Exec(t, `CREATE TABLE stock (sku text PRIMARY KEY);
			CREATE TABLE orders (sku text REFERENCES stock (sku) ON DELETE CASCADE)`)
		run := mustLoad(t, fromText("stock.csv", "sku\na\n"), db, config.Target{}).Run
		db.Exec(t, "INSERT INTO orders VALUES ('a')")

		if _, err := loader.Undo(t.Context(), db.URL, run, loader.UndoOptions{}); !errors.Is(err, loader.ErrRefused) {
			t.Errorf("got %v", err)
		}
		if _, err := loader.Undo(t.Context(), db.URL, run, loader.UndoOptions{Cascade: true}); err != nil {
			t.Error(err)
		}
		wantRows(t, db, "SELECT count(*) FROM orders", "0")
	})
}

func listRejects(t *testing.T, db testdb.DB, run int64) ([]loader.Reject, error) {
	var rejects []loader.Reject
	for reject, err := range loader.Rejects(t.Context(), db.URL, run) {
		if err != nil {
			return rejects, err
		}
		rejects = append(rejects, reject)
	}
	return rejects, nil
}

func TestRejects(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		const rows = 20_000
		var text strings.Builder
		text.WriteString("sku\n")
		for i := range rows {
			fmt.Fprintln(&text, i)
		}
		rejectOddLines := func(row loader.Row) error {
			if row.Line()%2 == 1 {
				return errors.New("odd")
			}
			return nil
		}
		target := config.Target{MaxRejects: config.Rows(rows), KeepRuns: 1}
		run := mustLoad(t, fromText("stock.csv", text.String()).MapFunc(rejectOddLines), db, target).Run

		_, err := listRejects(t, db, 99)
		wantError(t, err, "there is no run 99")

		rejects, err := listRejects(t, db, run)
		if err != nil || len(rejects) != rows/2 {
			t.Fatalf("got %d rejects: %v", len(rejects), err)
		}
		for i, got := range rejects {
			want := loader.Reject{File: "stock.csv", Line: int64(2*i + 3), Reason: "odd", Raw: strconv.Itoa(2*i + 1)}
			if got != want {
				t.Fatalf("got %+v, want %+v", got, want)
			}
		}
		for range loader.Rejects(t.Context(), db.URL, run) {
			break // The runtime panics if the iterator goes on.
		}

		clean := mustLoad(t, fromText("stock.csv", "sku\n1\n"), db, target).Run
		if rejects, err := listRejects(t, db, clean); err != nil || len(rejects) > 0 {
			t.Errorf("a clean run has %v, %v", rejects, err)
		}
		_, err = listRejects(t, db, run)
		wantError(t, err, "no longer kept")
	})
}

func TestAURLNamesTheStateSchema(t *testing.T) {
	owner := testdb.New(t, testdb.Postgres).Apart(t)
	db := testdb.DB{Kind: owner.Kind, URL: owner.URL + "&state_schema=state"}
	mustLoad(t, fromText("t.csv", "sku,v\na,1\nb,2,3\n"), db, config.Target{})
	wantRows(t, owner, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'", `"t"`)

	var rejected []string
	for reject, err := range loader.Rejects(t.Context(), db.URL, 1) {
		if err != nil {
			t.Fatal(err)
		}
		rejected = append(rejected, reject.Raw)
	}
	if !slices.Equal(rejected, []string{"b,2,3"}) {
		t.Errorf("the rejects are %q", rejected)
	}

	if _, err := loader.Undo(t.Context(), db.URL, 1, loader.UndoOptions{}); err != nil {
		t.Fatal(err)
	}
	wantRows(t, owner, "SELECT count(*) FROM state._loader_runs", "2")
}
