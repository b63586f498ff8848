package load_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/load/undo"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/testenv/testdb"
)

func TestMain(m *testing.M) { os.Exit(testdb.Main(m)) }

func newJob(t *testing.T, db testdb.DB, tuning config.Tuning) load.Job {
	t.Helper()
	runtime, err := resource.NewRuntime(tuning, config.Remote{})
	if err != nil {
		t.Fatal(err)
	}
	job := load.Job{Runtime: runtime, Target: config.Target{Table: "t"}}
	t.Cleanup(runtime.Close)
	if job.DB, err = resource.OpenDB(db.URL, runtime.Budget, nil); err != nil {
		t.Fatal(err)
	}
	return job
}

func run(t *testing.T, job load.Job) *catalog.Report {
	t.Helper()
	report, err := load.Run(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func withText(job load.Job, text string) load.Job {
	job.Files, job.Stdin = []string{"-"}, strings.NewReader(text)
	return job
}

// seeds is fewer with -short, which the race detector's run uses.
func seeds(n int) uint64 {
	if testing.Short() {
		return uint64(n / 4)
	}
	return uint64(n)
}

func randomTuning(r *rand.Rand) config.Tuning {
	return config.Tuning{
		Workers: 1 + r.IntN(4), BatchSize: []int{1, 7, 0}[r.IntN(3)], MaxBatches: r.IntN(4), Memory: []config.Size{64 << 10, 1 << 20, 0}[r.IntN(3)],
	}
}

// scenario is a kind of table that random runs are applied to.
type scenario struct {
	name, create string
	keyless      bool
	hash         func([]byte) uint64
}

var scenarios = []scenario{
	{name: "keyed"},
	{name: "keyless", keyless: true},
	{name: "own", create: "CREATE TABLE t (sku TEXT PRIMARY KEY, name TEXT, n INTEGER, price NUMERIC(5,2))"},
	{name: "own with no index", create: "CREATE TABLE t (sku TEXT, name TEXT, n INTEGER, price NUMERIC(5,2))"},
	{name: "weak hash", hash: func(key []byte) uint64 { return xxh3.Hash(key) & 0xc000000000000006 }},
}

// TestRandomRunsMatchTheModelAndUndo checks, under random tuning, that each run and
// its dry run agree with the model, and that undoing them passes back through the same tables.
func TestRandomRunsMatchTheModelAndUndo(t *testing.T) {
	for seed := range seeds(4 * len(scenarios)) {
		s := scenarios[int(seed)%len(scenarios)]
		t.Run(fmt.Sprint(s.name, " ", seed), func(t *testing.T) {
			t.Parallel()
			testdb.Each(t, func(t *testing.T, db testdb.DB) { s.play(t, db, rand.New(rand.NewPCG(seed, 6))) })
		})
	}
}

func (s scenario) play(t *testing.T, db testdb.DB, r *rand.Rand) {
	sorted := func(query string) []string { return slices.Sorted(slices.Values(db.Rows(t, query))) }
	query, keys := "SELECT sku, name, n, price, _line, _run FROM t", []int{5, 60, 400}[r.IntN(3)]
	if s.create != "" {
		db.Exec(t, s.create)
		query = "SELECT sku, name, n, price FROM t"
	}
	run(t, withText(s.job(t, db, r, config.Append), "sku,name,n,price\n"))
	var table model
	var before [][]string
	for number := int64(2); number < 8; number++ {
		modes := []config.Mode{config.Merge, config.Merge, config.Sync, config.Append, config.Replace}
		if s.keyless {
			modes = modes[3:]
		}
		job := s.job(t, db, r, modes[r.IntN(len(modes))])
		var records []record
		for offset := int64(0); len(job.Files) == 0 || r.IntN(4) == 0; {
			path, more, lines := randomFile(t, r, keys, offset)
			job.Files, records, offset = append(job.Files, path), append(records, more...), offset+lines
		}
		before = append(before, sorted("SELECT * FROM t"))
		next, counts, rejected := table.apply(records, job.Mode, !s.keyless, number)
		for _, job.DryRun = range []bool{true, false} {
			report := run(t, job)
			if !job.DryRun {
				table = next
			}
			if got, want := sorted(query), table.rows(s.create == ""); report.Counts != counts || !slices.Equal(got, want) {
				t.Fatalf("run %d, %+v:\n got %+v %.99q\nwant %+v %.99q", number, job.Target, report.Counts, got, counts, want)
			}
			if got := rejectedLines(report); !slices.Equal(got, rejected) {
				t.Fatalf("run %d rejected lines %v, want %v", number, got, rejected)
			}
		}
	}
	for i, want := range slices.Backward(before) {
		job := newJob(t, db, randomTuning(r))
		_, err := undo.Run(t.Context(), undo.Job{DB: job.DB, Runtime: job.Runtime, Number: int64(i + 2)})
		if got := sorted("SELECT * FROM t"); err != nil || !slices.Equal(got, want) {
			t.Fatalf("undo %d: %v\n got %.99q\nwant %.99q", i+2, err, got, want)
		}
	}
}

func (s scenario) job(t *testing.T, db testdb.DB, r *rand.Rand, mode config.Mode) load.Job {
	job := newJob(t, db, randomTuning(r))
	job.SetHash(s.hash)
	job.Mode, job.Force, job.Samples, job.Column = mode, true, math.MaxInt, []string{"n:integer", "price:decimal"}
	if !s.keyless {
		job.Key = []string{"sku"}
	}
	if err := cmp.Or(job.MaxRejects.UnmarshalText([]byte("100%")), job.MaxDeletes.UnmarshalText([]byte("100%"))); err != nil {
		t.Fatal(err)
	}
	return job
}

func rejectedLines(report *catalog.Report) (lines []int64) {
	for _, reject := range report.Rejects {
		file := slices.IndexFunc(report.Files, func(f catalog.File) bool { return f.Name == reject.File })
		lines = append(lines, report.Files[file].Offset+reject.Line)
	}
	return lines
}

// A first load takes its own path, on which the table is made from the file.
func TestRandomFirstLoadsMatchTheModel(t *testing.T) {
	for seed := range seeds(24) {
		s := []scenario{scenarios[0], scenarios[1], scenarios[4]}[seed%3]
		testdb.Each(t, func(t *testing.T, db testdb.DB) {
			r := rand.New(rand.NewPCG(seed, 7))
			job := s.job(t, db, r, map[bool]config.Mode{true: config.Append, false: config.Merge}[s.keyless])
			path, records, _ := randomFile(t, r, 1500, 1)
			job.Files = []string{"-", path}
			job.Stdin = strings.NewReader("sku,name,n,price\n")
			want, counts, _ := model{}.apply(records, job.Mode, !s.keyless, 1)
			report := run(t, job)
			got := slices.Sorted(slices.Values(db.Rows(t, "SELECT sku, name, n, price, _line, _run FROM t")))
			if report.Counts != counts || !slices.Equal(got, want.rows(true)) {
				t.Fatalf("seed %d: got %+v, want %+v, and the rows may differ", seed, report.Counts, counts)
			}
			if db.Kind == testdb.SQLite && db.Rows(t, "PRAGMA integrity_check")[0] != `"ok"` {
				t.Fatalf("seed %d: the file is damaged", seed)
			}
		})
	}
}

// Ids are stored, so this definition can never change.
func TestAnIDIsTheHashOfTheKeysParts(t *testing.T) {
	long := strings.Repeat("x", 200)
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		job := withText(newJob(t, db, config.Tuning{}), "a,b,c\n é ,-12,2024-02-29\n"+long+",,\n")
		job.Key = []string{"a", "b", "c"}
		run(t, job)
		want := []string{
			fmt.Sprint(xxh3.HashString("\x02é\x03-12\x0a2024-02-29") >> 1),
			fmt.Sprint(xxh3.HashString("\xc8\x01"+long+"\x00\x00") >> 1),
		}
		if got := db.Rows(t, "SELECT _id FROM t ORDER BY _line"); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func version(rows, number int) string {
	var text strings.Builder
	text.WriteString("sku,version\n")
	for i := range rows {
		fmt.Fprintf(&text, "k%d,%d\n", i, number)
	}
	return text.String()
}

func TestLoadsAtOnceTakeTurnsAndAReaderSeesWholeRuns(t *testing.T) {
	const rows, loads = 6000, 4
	testdb.Each(t, func(t *testing.T, db testdb.DB) {
		var loading sync.WaitGroup
		finished := make(chan struct{}, loads)
		for number := range loads {
			job := withText(newJob(t, db, config.Tuning{}), version(rows, number))
			loading.Go(func() {
				if report, err := load.Run(t.Context(), job); err != nil || report.Changed() != rows {
					t.Errorf("load %d changed %d rows: %v", number, report.Changed(), err)
				}
				finished <- struct{}{}
			})
		}
		defer loading.Wait()
		<-finished // the table exists from here on
		for done := false; !done; {
			done = len(finished) == loads-1
			if got := db.Rows(t, "SELECT count(*), count(DISTINCT version), count(DISTINCT _run) FROM t"); got[0] != fmt.Sprint(rows, 1, 1) {
				t.Fatalf("the reader saw %v", got)
			}
		}
		if got := db.Rows(t, "SELECT count(*), max(run), (SELECT min(_run) FROM t) FROM _loader_runs"); got[0] != fmt.Sprint(loads, loads, loads) {
			t.Fatalf("the runs are %v", got)
		}
	})
}
