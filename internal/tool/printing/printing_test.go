package printing

import (
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// newRuntime returns a runtime that runs on the given pool.
func newRuntime(t *testing.T, pool *engine.Pool, tuning config.Tuning) pipeline.Runtime {
	runtime, err := resource.NewRuntime(tuning, config.Remote{})
	if err != nil {
		t.Error(err)
	}
	runtime.Close()
	runtime.Pool = pool
	return runtime
}

func checkRandomGraph(t *testing.T, pool *engine.Pool, seed uint64, tuning config.Tuning) {
	m := &maker{Rand: rand.New(rand.NewPCG(seed, 14)), folder: t.TempDir()}
	input, want := m.graph(400, 0)
	batchSizes := []int{3, 50, 0}
	tuning.BatchSize = batchSizes[m.IntN(len(batchSizes))]
	tuning.MaxBatches = m.IntN(4)
	tuning.FanIn = 2 + m.IntN(4)

	var got strings.Builder
	job := Job{Runtime: newRuntime(t, pool, tuning), Spec: pipeline.Spec{Input: input}}
	report, err := Print(t.Context(), job, &got, "")
	if err != nil || got.String() != want.csv() || report.Rejected != want.rejected {
		t.Errorf("seed %d, %+v: %v, %d rejects for %d\n got %.300q\nwant %.300q",
			seed, tuning, err, report.Rejected, want.rejected, got.String(), want.csv())
	}
}

func TestRandomGraphsMatchTheModel(t *testing.T) {
	for _, workers := range []int{1, 2, 8} {
		pool := engine.NewPool(workers)
		for seed := range uint64(20) {
			for _, memory := range []config.Size{8 << 10, 64 << 20} {
				checkRandomGraph(t, pool, seed+uint64(100*workers), config.Tuning{Workers: workers, Memory: memory})
			}
		}
		pool.Close()
	}
}

func TestAHundredGraphsShareOnePool(t *testing.T) {
	pool := engine.NewPool(2)
	defer pool.Close()
	var graphs sync.WaitGroup
	for seed := range uint64(100) {
		graphs.Go(func() { checkRandomGraph(t, pool, seed, config.Tuning{Workers: 2, Memory: 64 << 10}) })
	}
	graphs.Wait()
}

func TestExplainListsEveryStageThatRuns(t *testing.T) {
	pool := engine.NewPool(2)
	defer pool.Close()
	actions := map[string]func(Job) (Report, error){
		"count": func(job Job) (Report, error) { return Count(t.Context(), job) },
		"print": func(job Job) (Report, error) { return Print(t.Context(), job, io.Discard, "") },
	}
	for name, act := range actions {
		job := Job{Runtime: newRuntime(t, pool, config.Tuning{})}
		job.Files = []string{"-"}
		job.Stdin = strings.NewReader(`{"a": 1, "b": 2}` + "\n")
		job.Stages = []config.Stage{{Filter: "a > 0"}}
		job.Drop = []string{"b"}
		lines, err := Explain(job, name)
		if err != nil {
			t.Fatal(err)
		}

		ran := map[string]bool{}
		job.Runtime.OnTask = func(task engine.Task) { ran[task.Stage] = true }
		if _, err := act(job); err != nil || len(ran) == 0 {
			t.Fatalf("%s ran %d stages: %v", name, len(ran), err)
		}
		for stage := range ran {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasSuffix(line, "  "+stage) }) {
				t.Errorf("%s ran %q, which is not in\n%s", name, stage, strings.Join(lines, "\n"))
			}
		}
	}
}
