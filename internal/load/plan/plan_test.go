package plan_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/testenv/testload"
	"github.com/loader/loader/sink"
)

func makePlan(t *testing.T, c testload.Case, hasValues bool) (*plan.Plan, error) {
	t.Helper()
	s, err := c.Stage(t)
	if err != nil {
		return nil, err
	}
	intent, err := plan.Intend(s.Target, s.Result)
	if err != nil {
		return nil, err
	}
	return plan.Make(plan.Job{
		Target:    s.Target,
		Staged:    s.Result,
		Intent:    intent,
		HasValues: func(int) (bool, error) { return hasValues, nil },
	})
}

// describe spells a plan as its mode, its key and its columns, with a star on each that is altered.
func describe(p *plan.Plan) string {
	parts := []string{string(p.Intent.Mode), fmt.Sprint(p.Intent.Key)}
	for i, c := range p.Definition.Columns {
		part := c.Name + ":" + string(c.Type)
		if slices.Contains(p.Altered, i) {
			part += "*"
		}
		if !slices.Contains(p.Undo.System, c.Name) {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

func column(name string, t batcher.Type) batcher.Column {
	return batcher.Column{Name: name, Type: t, Native: string(t)}
}

// managed is a table that the loader made, whose column note has never had a value.
func managed(text string) testload.Case {
	metadata := catalog.NewMetadata()
	metadata.System = &catalog.SystemColumns{ID: "_id", Line: "_line", Run: "_run"}
	metadata.Key = []string{"sku"}
	metadata.Columns["note"] = catalog.ColumnMetadata{Empty: true}
	columns := []batcher.Column{
		column("sku", batcher.TypeText), column("n", batcher.TypeInteger), column("note", batcher.TypeText),
		column("_id", batcher.TypeInteger), column("_line", batcher.TypeInteger), column("_run", batcher.TypeInteger),
	}
	definition := sink.Definition{Columns: columns, Keys: [][]int{{3}, {0}}, Locator: []int{3}}
	return testload.Case{Text: text, Table: &testload.Table{Definition: definition}, Metadata: metadata}
}

func users(text string) testload.Case {
	columns := []batcher.Column{column("code", batcher.TypeText), column("n", batcher.TypeInteger)}
	definition := sink.Definition{Columns: columns, Keys: [][]int{{0}}, Locator: []int{0}}
	return testload.Case{Text: text, Table: &testload.Table{Definition: definition}}
}

func asStream(c testload.Case) testload.Case {
	c.IsStream = true
	return c
}

func TestPlans(t *testing.T) {
	const long = "sku,price\na,0.12345678901234567891\n"
	for _, c := range []struct {
		name  string
		given testload.Case
		want  string
	}{
		{"a new table", testload.Case{Text: "sku,n,day\na,1,2024-02-29\n"}, "merge [sku] sku:text n:integer day:date"},
		{"no key", testload.Case{Text: "a,b\n1,\n"}, "append [] a:integer b:text"},
		{"a delimiter ends each line", testload.Case{Text: "sku,n,\na,1,\n"}, "merge [sku] sku:text n:integer"},
		{"exact decimals", testload.Case{Text: long}, "merge [sku] sku:text price:decimal"},
		{"floats would round", testload.Case{Text: long, Floats: true}, "merge [sku] sku:text price:text"},
		{"ours widens", managed("sku,n\na,1.5\n"), "merge [sku] sku:text n:decimal* note:text"},
		{"ours grows", managed("sku,x\na,true\n"), "merge [sku] sku:text n:integer note:text x:boolean*"},
		{"an empty column takes a type", managed("sku,note\na,7\n"), "merge [sku] sku:text n:integer note:integer*"},
		{"a user's does not widen", users("code,n\na,1.5\n"), "merge [code] code:text n:integer"},
		{"a user's does not grow", users("code,x\na,1\n"), "table t has no column x"},
		{"a user's key is needed", users("n\n1\n"), "the file lacks the key of table t"},
		{"a batch decides no type", asStream(managed(`{"sku":"a","n":1.5,"x":1}`)),
			"merge [sku] sku:text n:integer note:text x:text*"},
		{"sync needs a key", testload.Case{Text: "a\n1\n", Settings: config.Target{Mode: config.Sync}}, "--mode sync needs"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p, err := makePlan(t, c.given, false)
			if err != nil {
				if !fault.IsUsage(err) || !strings.HasPrefix(err.Error(), c.want) {
					t.Errorf("got %v, want %q", err, c.want)
				}
				return
			}
			if got := describe(p); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAColumnThatSomeoneElseFilledKeepsItsType(t *testing.T) {
	p, err := makePlan(t, managed("sku,note\na,7\n"), true)
	if err != nil {
		t.Fatal(err)
	}
	if got := describe(p); got != "merge [sku] sku:text n:integer note:text" || p.Metadata.Columns["note"].Empty {
		t.Errorf("got %q, with %+v", got, p.Metadata.Columns)
	}
}

func TestAPlanChangesNothingThatItWasGiven(t *testing.T) {
	c := managed("sku;n;Note;x\na;1,5;31.12.2024;1\n")
	p, err := makePlan(t, c, false)
	if err != nil {
		t.Fatal(err)
	}
	if p.Metadata.Decimal != "," || p.Metadata.Headers["Note"] != "note" {
		t.Errorf("the plan learnt only %+v", p.Metadata)
	}
	if fresh := managed(c.Text); !reflect.DeepEqual(c, fresh) {
		t.Errorf("got %+v and %+v", c.Table, c.Metadata)
	}
}

func TestStrategies(t *testing.T) {
	syncing := users("code\na\n")
	syncing.Settings.Mode = config.Sync
	syncing.Table.Rows = [][]batcher.Value{{batcher.TextValue("a"), batcher.IntegerValue(1)}}
	for _, c := range []struct {
		given testload.Case
		want  plan.Strategy
	}{
		{testload.Case{Text: "a\n1\n"}, plan.Strategy{Creates: true, InBulk: true, StartsEmpty: true, IDs: plan.SerialIDs}},
		{
			testload.Case{Text: `{"sku":"a"}`, Column: []string{"sku:text"}, IsStream: true},
			plan.Strategy{Creates: true, StartsEmpty: true, Keyed: true, IDs: plan.HashedIDs},
		},
		{syncing, plan.Strategy{Keyed: true, DeletesMissing: true, IDs: plan.NoIDs}},
	} {
		p, err := makePlan(t, c.given, false)
		if err != nil {
			t.Fatal(err)
		}
		if p.Strategy != c.want {
			t.Errorf("%q: got %+v, want %+v", c.given.Text, p.Strategy, c.want)
		}
	}
}
