package loader_test

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/loader/loader"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/testenv/testdb"
)

// tunings cut the rows into batches in different places, and make them spill or not.
var tunings = []config.Tuning{
	{},
	{BatchSize: 1, Workers: 4},
	{BatchSize: 2, Workers: 1},
	{BatchSize: 3, Workers: 8, Memory: 64 << 10},
}

// setListed sets the NAME=TEXT pairs that a row's column "do" lists. A pair named "reject" rejects the row.
func setListed(row loader.Row) error {
	for pair := range strings.FieldsSeq(row.Get("do")) {
		name, text, _ := strings.Cut(pair, "=")
		if name == "reject" {
			return errors.New(text)
		}
		row.Set(name, text)
	}
	return nil
}

// copyColumn returns a function that sets one column to another's text.
func copyColumn(from, to string) func(loader.Row) error {
	return func(row loader.Row) error {
		row.Set(to, row.Get(from))
		return nil
	}
}

// checkPrint prints the pipeline under each tuning, and compares the output followed by any error.
func checkPrint(t *testing.T, want string, build func() loader.Pipeline) {
	t.Helper()
	for _, tuning := range tunings {
		var got strings.Builder
		if err := build().Tune(tuning).Print(t.Context(), &got); err != nil {
			got.WriteString(err.Error())
		}
		if got.String() != want {
			t.Errorf("%+v\n got %q\nwant %q", tuning, got.String(), want)
		}
	}
}

func TestMapFuncAddsColumnsInTheOrderOfTheRows(t *testing.T) {
	const feed = "k,do\n1,\n2,gone=1 reject=no\n3,z=c y=c\n4,K=40\n5,x=e Y=e\n"
	const rejected = "rejected 1 of the rows, starting with f.csv:3: no"
	checkPrint(t, "k,z,y,x\n1,,,\n3,c,c,\n40,,,\n5,,e,e\n"+rejected, func() loader.Pipeline {
		return fromText("f.csv", feed).MapFunc(setListed).Drop("do")
	})
	checkPrint(t, "k,x,Y,z\n5,e,e,\n40,,,\n3,,c,c\n1,,,\n"+rejected, func() loader.Pipeline {
		return fromText("f.csv", feed).Sort("k:desc").MapFunc(setListed).Drop("do")
	})
}

func TestMapFuncOnJSON(t *testing.T) {
	const feed = `{"id": 1, "do": "new=a late=a _id=a"}
{"id": 2, "do": ""}
{"id": 3, "do": "", "Late": "c", "last": {"n": 1}}
`
	checkPrint(t, "id,Late,last,new,_id\n1,a,,a,a\n2,,,,\n3,c,\"{\"\"n\"\": 1}\",,\n", func() loader.Pipeline {
		return fromText("f.jsonl", feed).MapFunc(setListed).Drop("do")
	})

	// Only the first row asks for a key that only the last has.
	checkPrint(t, "id\n1\n2\n3\n", func() loader.Pipeline {
		askOnce := func(row loader.Row) error {
			if row.Line() == 1 && !row.IsNull("late") {
				return errors.New("it has a value")
			}
			return nil
		}
		return fromText("f.jsonl", feed).MapFunc(askOnce).Drop("do", "late", "last")
	})
}

func TestMapFuncKeepsOddHeaders(t *testing.T) {
	checkPrint(t, "a,a,,Unit Price,b\n1,2,3,2,2\n5,6,7,6,6\n", func() loader.Pipeline {
		return fromText("f.csv", "a,a,,Unit Price\n1,2,3,4\n5,6,7,8\n").MapFunc(func(row loader.Row) error {
			row.Set("unit_price", row.Get("a_2"))
			row.Set("b", row.Get("Unit Price"))
			return nil
		})
	})
	checkPrint(t, "a,b\n", func() loader.Pipeline { return fromText("f.csv", "a,b\n").MapFunc(copyColumn("a", "c")) })
}

func TestMapFuncKeepsItsPlaceAmongStages(t *testing.T) {
	checkPrint(t, "k,n,a,b,c,d,a_2\n3,30,30,31,31,z,z\n2,20,20,21,21,y,y\n", func() loader.Pipeline {
		side := fromText("side.csv", "id,d\n2,y\n3,z\n").MapFunc(copyColumn("d", "a")).Rename("id", "k")
		return fromText("f.csv", "k,n\n1,10\n2,20\n3,30\n4,\n").
			Filter("n > 0").
			MapFunc(copyColumn("n", "a")).
			Map("b", "a + 1").
			MapFunc(copyColumn("b", "c")).
			Sort("c:desc").
			Join(side, "k")
	})
}

func TestRowTellsNullFromText(t *testing.T) {
	const feed = `{"v": "x"}` + "\n" + `{"v": ""}` + "\n" + `{"v": null}` + "\n" + `{"w": 1}` + "\n" + `{"v": 1.50}` + "\n"
	checkPrint(t, "seen\n1 x false\n2  false\n3  true\n4  true\n5 1.50 false\n", func() loader.Pipeline {
		describe := func(row loader.Row) error {
			row.Set("seen", fmt.Sprintf("%d %s %t", row.Line(), row.Get("v"), row.IsNull("v")))
			row.SetNull("v")
			if !row.IsNull("V") {
				return errors.New("SetNull did not show")
			}
			return nil
		}
		return fromText("f.jsonl", feed).MapFunc(describe).Drop("v", "w")
	})
}

func TestRowHasItsOwnFilesLine(t *testing.T) {
	var sum atomic.Int64
	rows, err := loader.Read("examples/shop.csv", "examples/shop.csv").Sort("sku").MapFunc(func(row loader.Row) error {
		sum.Add(row.Line())
		return nil
	}).Count(t.Context())
	if err != nil || rows != 6 || sum.Load() != 2*(2+3+4) {
		t.Errorf("%d rows, whose lines add up to %d: %v", rows, sum.Load(), err)
	}
}

func TestMistakesInMapFuncDoNotPass(t *testing.T) {
	count := func(p loader.Pipeline) error {
		_, err := p.Count(t.Context())
		return err
	}
	csv := func() loader.Pipeline { return fromText("f.csv", "price,do\n1,reject=bad\n") }
	const misspelt = `Go function: there is no column "prise": the nearest is "price"`

	wantError(t, count(csv().MapFunc(copyColumn("prise", "x"))), misspelt)
	wantError(t, count(fromText("f.jsonl", `{"price": 1}`).MapFunc(copyColumn("prise", "x"))), misspelt)
	wantError(t, count(csv().MapFunc(copyColumn("price", ""))), "needs a name")
	wantError(t, count(csv().MapFunc(func(loader.Row) error { panic("oops") })), "oops")
	wantError(t, count(csv().Join(csv().MapFunc(setListed), "price")), "f.csv:2: bad")
	wantError(t, count(csv().MapFunc(func(row loader.Row) error {
		row.Set("x", "\xff")
		return nil
	})), "not valid UTF-8")
	wantError(t, count(csv().MapFunc(func(row loader.Row) error {
		for i := range 2000 {
			row.Set(fmt.Sprint("c", i), "1")
		}
		return nil
	})), "which is the limit")
}

func TestMapFuncInALoad(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		for i, tuning := range tunings {
			target := config.Target{Table: fmt.Sprint("stock", i), Key: []string{"id"}}
			query := "SELECT id, price + 1, note FROM " + target.Table + " ORDER BY id"
			load := func(text string) loader.Result {
				return mustLoad(t, fromText("f.csv", text).MapFunc(setListed).Drop("do").Tune(tuning), db, target)
			}

			result := load("n,do\n1,reject=no\n2,id=a\n3,id=b price=2.5 note=x\n4,id=c price=4 note=y\n")
			if result.Read != 4 || result.Inserted != 3 || result.Rejected != 1 {
				t.Errorf("got %+v", result)
			}
			wantRows(t, db, query, `"a" NULL NULL`, `"b" 3.5 "x"`, `"c" 5 "y"`)

			// A row that does not set a column keeps its stored value, and one that sets NULL does not.
			load("n,do\n3,id=b\n4,id=c note=\n")
			wantRows(t, db, query, `"a" NULL NULL`, `"b" 3.5 "x"`, `"c" 5 NULL`)
		}
	})
}
