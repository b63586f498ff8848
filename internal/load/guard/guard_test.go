package guard_test

import (
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/guard"
	"github.com/loader/loader/internal/platform/fault"
)

// check compares the start of an error with want, which is "" for none. A guard may fail only by refusing.
func check(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil && want == "" {
		return
	}
	if want == "" || !fault.IsRefused(err) || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestRejects(t *testing.T) {
	var none config.Limit
	for _, c := range []struct {
		name           string
		limit          config.Limit
		read, rejected int64
		want           string
	}{
		{"ten are free", none, 11, 10, ""},
		{"so is 5%", none, 1000, 50, ""},
		{"past both", none, 1000, 51, "51 of 1,000 rows rejected, which is over 5%"},
		{"all of a small file", none, 2, 2, "every row of a.csv was rejected"},
		{"an empty file", none, 0, 0, ""},
		{"a limit allows all", config.Percent(100), 2, 2, ""},
		{"a limit of none", config.Rows(0), 1000, 1, "1 of 1,000 rows rejected, which is over --max-rejects 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			check(t, guard.CheckRejects(c.limit, []guard.File{{Name: "a.csv", Read: c.read, Rejected: c.rejected}}), c.want)
		})
	}
}

func TestOneBadFileAmongGoodOnesIsRefused(t *testing.T) {
	files := []guard.File{{Name: "good.csv", Read: 10_000}, {Name: "bad.csv", Read: 3, Rejected: 3}}
	check(t, guard.CheckRejects(config.Limit{}, files), "every row of bad.csv")
}

func TestDeletes(t *testing.T) {
	for _, c := range []struct {
		name    string
		deletes guard.Deletes
		allowed bool
		want    string
	}{
		{"none missing", guard.Deletes{Keyed: true, Stored: 5}, false, ""},
		{"ten are free", guard.Deletes{Keyed: true, Stored: 11, Missing: 10}, true, ""},
		{"so is 10%", guard.Deletes{Keyed: true, Stored: 1000, Missing: 100}, true, ""},
		{"past both", guard.Deletes{Keyed: true, Stored: 1000, Missing: 101}, false, "table t would lose 101 of its 1,000"},
		{"left empty", guard.Deletes{Keyed: true, Stored: 3, Missing: 3}, false, "table t would be left empty"},
		{"a limit allows all", guard.Deletes{Keyed: true, Stored: 3, Missing: 3, Limit: config.Percent(100)}, true, ""},
		{"over a limit", guard.Deletes{Keyed: true, Stored: 9, Missing: 2, Limit: config.Rows(1)}, false, "table t would"},
		{"cut in a row", guard.Deletes{Keyed: true, Stored: 100, Missing: 67, Unkeyed: 1}, false, "table t would lose 66"},
		{"no key, replaced", guard.Deletes{Stored: 1000, Missing: 1000, Written: 950, Unkeyed: 4}, true, ""},
		{"no key, cut short", guard.Deletes{Stored: 1000, Missing: 1000, Written: 800}, false, "table t would lose 200"},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.deletes.Table = "t"
			verdict, err := guard.CheckDeletes(c.deletes)
			check(t, err, c.want)
			if verdict.Delete != c.allowed || verdict.Note != "" {
				t.Errorf("the verdict is %+v", verdict)
			}
		})
	}
}

func TestARowThatMayBeInTheFileIsNotDeleted(t *testing.T) {
	for want, deletes := range map[string]guard.Deletes{
		"the key of 1 rejected line could not be read":     {Unkeyed: 1},
		"2 rejected lines did not get through the stages":  {Unkeyed: 2, HasStages: true},
		"dropped records only because they omit its field": {Undecided: 1},
	} {
		deletes.Keyed = true
		deletes.Stored = 100
		deletes.Missing = 1
		verdict, err := guard.CheckDeletes(deletes)
		if err != nil || verdict.Delete || !strings.Contains(verdict.Note, want) {
			t.Errorf("got %+v and %v, want a note that says %q", verdict, err, want)
		}
	}
}
