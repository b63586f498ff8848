package distinct

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/testenv/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newJob returns a job that counts the users of the events on its standard input.
func newJob(t *testing.T, tuning config.Tuning, counting config.Counting) Job {
	runtime := must(resource.NewRuntime(tuning, config.Remote{}))
	t.Cleanup(runtime.Close)
	counting.Field = "u"
	counting.Time = "t"
	return Job{Runtime: runtime, Counting: counting, Spec: pipeline.Spec{Input: config.Input{Files: []string{"-"}}}}
}

// withTable makes a job store its sketches, under a name that needs quoting.
func withTable(t *testing.T, job Job, db testdb.DB) Job {
	job.DB = must(resource.OpenDB(db.URL, "", job.Runtime.Budget, nil))
	t.Cleanup(job.DB.Close)
	job.Table = "it's"
	return job
}

type event struct{ user, at int64 }

func (e event) String() string { return fmt.Sprintf(`{"u":%d,"t":%d}`, e.user, e.at) }

func withEvents(job Job, events []event) Job {
	var text strings.Builder
	for _, e := range events {
		text.WriteString(e.String() + "\n")
	}
	job.Stdin = strings.NewReader(text.String())
	return job
}

// appendTo gathers windows as START:EVENTS/DISTINCT, then +LATE if there were any, and ? for an open window.
func appendTo(texts *[]string) Emit {
	return func(windows []Window) error {
		for _, w := range windows {
			text := fmt.Sprintf("%d:%d/%d", w.span.start, w.Events, w.Distinct)
			if w.Late > 0 {
				text += fmt.Sprint("+", w.Late)
			}
			if w.Open {
				text += "?"
			}
			*texts = append(*texts, text)
		}
		return nil
	}
}

func count(t *testing.T, job Job, events []event) []string {
	var windows []string
	must(Count(t.Context(), withEvents(job, events), appendTo(&windows)))
	return windows
}

// randomEvents start 100 seconds before 1970, and thin out over the given time.
func randomEvents(random *rand.Rand, n int, seconds int64) []event {
	events := make([]event, n)
	for i := range events {
		events[i].user = random.Int64N(900)
		events[i].at = random.Int64N(1+random.Int64N(seconds)) - 100
	}
	return events
}

// countWithMaps is the model of an exact count by the minute.
func countWithMaps(events []event) []string {
	totals := map[int64]int{}
	users := map[int64]map[int64]bool{}
	for _, e := range events {
		start := (e.at+600)/60*60 - 600 // The shift makes times before 1970 round down too.
		if users[start] == nil {
			users[start] = map[int64]bool{}
		}
		users[start][e.user] = true
		totals[start]++
	}

	var windows []string
	for _, start := range slices.Sorted(maps.Keys(totals)) {
		windows = append(windows, fmt.Sprintf("%d:%d/%d", start, totals[start], len(users[start])))
	}
	return windows
}

func TestNeitherOrderNorTuningChangesACount(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	events := randomEvents(random, 12_000, 900)
	countings := []config.Counting{{Algo: "exact"}, {Algo: "hll", Precision: 9}, {Algo: "linear", Precision: 12}}
	tunings := []config.Tuning{{Workers: 1}, {Workers: 8, BatchSize: 50}, {Workers: 2, Memory: 64 << 10}}

	for _, counting := range countings {
		want := countWithMaps(events)
		if counting.Algo != "exact" {
			want = count(t, newJob(t, config.Tuning{}, counting), events)
		}
		for _, tuning := range tunings {
			random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
			got := count(t, newJob(t, tuning, counting), events)
			if !slices.Equal(got, want) {
				t.Errorf("%s with %+v:\n got %v\nwant %v", counting.Algo, tuning, got, want)
			}
		}
	}
}

func readStored(t *testing.T, job Job, every string) []string {
	t.Helper()
	var windows []string
	readAll := func(s *Stored) error { return s.All(t.Context(), appendTo(&windows)) }
	if err := Open(t.Context(), job.DB, job.Table, every, readAll); err != nil {
		t.Fatal(err)
	}
	return windows
}

func TestARollUpEqualsAFreshCount(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		events := randomEvents(rand.New(rand.NewPCG(9, 10)), 1500, 70*day)
		// Gather the events into a few minutes of a few hours, so that windows have several.
		for i := range events {
			events[i].at -= events[i].at % (5 * day) / 7300 * 7300
			events[i].at -= events[i].at % hour / 200 * 200
		}

		for _, counting := range []config.Counting{{Algo: "exact"}, {Precision: 7}} {
			job := withTable(t, newJob(t, config.Tuning{}, counting), db)
			job.Table += counting.Algo
			for part := range slices.Chunk(events, 800) {
				must(Store(t.Context(), withEvents(job, part)))
			}

			for _, every := range []string{"1m", "15m", "1h", "1d", "1w", "1mo", "1y", "all"} {
				counting.Every = every
				got := readStored(t, job, every)
				want := count(t, newJob(t, config.Tuning{}, counting), events)
				if !slices.Equal(got, want) {
					t.Errorf("%s every %s:\n got %v\nwant %v", counting.Algo, every, got, want)
				}
			}
		}
	})
}

// wantExplained checks that the lines of an explanation name the stages that a run recorded, and no others.
func wantExplained(t *testing.T, lines []string, report *catalog.Report) {
	t.Helper()
	const nameColumn = 14
	var explained, ran []string
	for _, line := range lines {
		explained = append(explained, line[nameColumn:])
	}
	for _, stage := range report.Stages {
		ran = append(ran, stage.Name)
	}

	slices.Sort(explained)
	slices.Sort(ran)
	if !slices.Equal(explained, ran) {
		t.Errorf("explained %q\n  but ran %q", explained, ran)
	}
}

func TestExplainListsTheStagesThatRun(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		job := withTable(t, newJob(t, config.Tuning{}, config.Counting{}), db)
		job = withEvents(job, []event{{user: 1, at: 1}, {user: 2, at: 61}})
		lines := must(Explain(job))
		wantExplained(t, lines, must(Store(t.Context(), job)))
	})
}

func TestExplainFollowListsTheStagesThatABatchRuns(t *testing.T) {
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		job := withTable(t, newJob(t, config.Tuning{}, config.Counting{}), db)
		topic := newFakeTopic(t, job)
		b := topic.newBatch(0, 1, 61)
		job.Input, job.Sources = b.Input(job.Input)
		lines := must(ExplainFollow(job))
		wantExplained(t, lines, must(topic.follower.Add(t.Context(), b)))
	})
}
