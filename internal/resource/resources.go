// Package resource shares a run's memory and CPUs among the reader, the engine and the sink, and opens them.
package resource

import (
	"cmp"
	"os"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/platform/fault"
)

// Shares is a Tuning with its defaults filled in.
type Shares struct {
	config.Tuning
	Remote configfile.Remote
	// OnTask, if set, is told of each task that has finished.
	OnTask     func(engine.Task)
	batchBytes int
}

// Share fills in the defaults.
func Share(t config.Tuning) (Shares, error) {
	t.Workers = cmp.Or(t.Workers, runtime.GOMAXPROCS(0))
	t.MaxBatches = cmp.Or(t.MaxBatches, 4*t.Workers)
	if t.Memory == 0 {
		t.Memory = 1 << 30
		if limit, err := memlimit.FromCgroup(); err == nil {
			t.Memory = config.Size(min(uint64(t.Memory), limit/2))
		}
	}
	if t.TempDir != "" {
		if info, err := os.Stat(t.TempDir); err != nil || !info.IsDir() {
			return Shares{}, fault.Usage("--temp-dir %s is not a folder", t.TempDir)
		}
	}
	// A batch in flight is about four times its text: the chunk, its rows and their encoding.
	return Shares{Tuning: t, batchBytes: min(max(int(t.Memory)/(32*t.MaxBatches), 4<<10), 512<<10)}, nil
}

// NewGraph returns a graph that may hold what is left after batches in flight and the database's cache.
func (s Shares) NewGraph(pool *engine.Pool) *engine.Graph {
	memory := int(s.Memory)
	return engine.NewGraph(pool, engine.Options{
		Memory: memory - min(memory/2, 32<<20+memory/16), TempDir: s.TempDir, BatchBytes: s.batchBytes, MaxBatches: s.MaxBatches,
		FanIn: s.FanIn, OnTask: s.OnTask,
	})
}
