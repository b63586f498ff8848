package distinct

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/internal/testenv/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newJob(t *testing.T, tuning config.Tuning, c config.Counting) Job {
	runtime := must(resource.NewRuntime(tuning, config.Remote{}))
	t.Cleanup(runtime.Close)
	c.Field, c.Time = "u", "t"
	return Job{Runtime: runtime, Counting: c, Spec: pipeline.Spec{Input: config.Input{Files: []string{"-"}}}}
}

type event struct{ user, at int64 }

func (e event) String() string { return fmt.Sprintf(`{"u":%d,"t":%d}`, e.user, e.at) }

func (job Job) on(events []event) Job {
	var text strings.Builder
	for _, e := range events {
		text.WriteString(e.String() + "\n")
	}
	job.Stdin = strings.NewReader(text.String())
	return job
}

// into gathers windows as START:EVENTS/DISTINCT, with their marks.
func into(spelt *[]string) Emit {
	return func(windows []Window) error {
		for _, w := range windows {
			text := fmt.Sprintf("%d:%d/%d", w.start, w.Events, w.Distinct)
			if w.Late > 0 {
				text += fmt.Sprint("+", w.Late)
			}
			*spelt = append(*spelt, text+map[bool]string{true: "?"}[w.Open])
		}
		return nil
	}
}

func counted(t *testing.T, job Job, events []event) (spelt []string) {
	must(Count(t.Context(), job.on(events), into(&spelt)))
	return spelt
}

func randomEvents(random *rand.Rand, n int, seconds int64) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event{random.Int64N(900), random.Int64N(1+random.Int64N(seconds)) - 100}
	}
	return events
}

func TestNeitherOrderNorTuningChangesACount(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	events := randomEvents(random, 12_000, 900)
	totals, users := map[int64]int{}, map[int64]map[int64]bool{}
	for _, e := range events {
		start := (e.at+600)/60*60 - 600
		if totals[start]++; users[start] == nil {
			users[start] = map[int64]bool{}
		}
		users[start][e.user] = true
	}
	var exact []string
	for _, start := range slices.Sorted(maps.Keys(totals)) {
		exact = append(exact, fmt.Sprintf("%d:%d/%d", start, totals[start], len(users[start])))
	}
	for _, c := range []config.Counting{{Algo: "exact"}, {Algo: "hll", Precision: 9}, {Algo: "linear", Precision: 12}} {
		want := exact
		if c.Algo != "exact" {
			want = counted(t, newJob(t, config.Tuning{}, c), events)
		}
		for _, tuning := range []config.Tuning{{Workers: 1}, {Workers: 8, BatchSize: 50}, {Workers: 2, Memory: 64 << 10}} {
			random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
			if got := counted(t, newJob(t, tuning, c), events); !slices.Equal(got, want) {
				t.Errorf("%s with %+v:\n got %v\nwant %v", c.Algo, tuning, got, want)
			}
		}
	}
}

func stored(t *testing.T, db testdb.DB, job Job) Job {
	job.DB, job.Table = must(resource.OpenDB(db.URL, job.Runtime.Budget, nil)), "it's"
	t.Cleanup(job.DB.Close)
	return job
}

func TestARollUpEqualsAFreshCount(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		events := randomEvents(rand.New(rand.NewPCG(9, 10)), 1500, 70*day)
		for i := range events { // some minutes of some hours
			events[i].at -= events[i].at % (5 * day) / 7300 * 7300
			events[i].at -= events[i].at % hour / 200 * 200
		}
		for _, c := range []config.Counting{{Algo: "exact"}, {Precision: 7}} {
			job := stored(t, db, newJob(t, config.Tuning{}, c))
			job.Table += c.Algo
			for part := range slices.Chunk(events, 800) {
				must(Store(t.Context(), job.on(part)))
			}
			for _, every := range []string{"1m", "15m", "1h", "1d", "1w", "1mo", "1y", "all"} {
				var got []string
				if err := Open(t.Context(), job.DB, job.Table, every, func(s *Stored) error { return s.All(t.Context(), into(&got)) }); err != nil {
					t.Fatal(err)
				}
				c.Every = every
				if want := counted(t, newJob(t, config.Tuning{}, c), events); !slices.Equal(got, want) {
					t.Errorf("%s every %s:\n got %v\nwant %v", c.Algo, every, got, want)
				}
			}
		}
	})
}

func TestPeriods(t *testing.T) {
	at := must(time.Parse(time.RFC3339, "2024-02-29T23:59:59Z")).Unix()
	for text, want := range map[string]string{
		"120s": "2m 2024-02-29T23:58:00Z 2024-03-01T00:00:00Z", "7d": "1w 2024-02-26T00:00:00Z 2024-03-04T00:00:00Z",
		"3mo": "3mo 2024-01-01T00:00:00Z 2024-04-01T00:00:00Z", "24mo": "2y 2024-01-01T00:00:00Z 2026-01-01T00:00:00Z",
	} {
		p := must(parsePeriod(text))
		if got := fmt.Sprint(p, " ", spell(p.around(at).start), " ", spell(p.around(at).end)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	for _, pair := range [][2]string{{"1w", "1mo"}, {"7m", "1h"}, {"2mo", "3mo"}, {"1mo", "31d"}, {"7h", "1w"}} {
		if must(parsePeriod(pair[0])).divides(must(parsePeriod(pair[1]))) {
			t.Errorf("%s cannot be rolled up to %s", pair[0], pair[1])
		}
	}
}

func TestEventTimes(t *testing.T) {
	for text, want := range map[string]string{
		"1700000059": "1700000059", "1700000059999": "1700000059", "1700000059.99999999": "1700000059", "1.7e9": "1700000000", "1.7E12": "1700000000",
		"-0.5": "-1", " 60 ": "60", "1970-01-01T01:00:59.999+01:00": "59", "1970-01-01 00:01:00Z": "60", "1970-01-02": "86400 local",
		"20260301": "20260301 date", "202603010800": "202603010 date", "20261301": "20261301", "1970-01-01t00:00:60z": "59",
		"1700000059999999": errTooLarge.Error(), "1e400": errNoTime.Error(), "NaN": errNoTime.Error(), "01/02/2024": errNoTime.Error(), "2024-02-30T00:00:00Z": errNoTime.Error(),
	} {
		at, doubts, err := eventTime([]byte(text), types.DateFormat{})
		got := fmt.Sprint(at, map[doubt]string{noOffset: " local", likeDate: " date"}[doubts])
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
