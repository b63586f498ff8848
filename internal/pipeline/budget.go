package pipeline

import (
	"cmp"
	"os"
	"runtime"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
)

// Budget divides a job's memory among the reader, the engine and the database. Its Tuning has the defaults filled in.
type Budget struct{ config.Tuning }

// NewBudget fills in the defaults.
func NewBudget(t config.Tuning) (Budget, error) {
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
			return Budget{}, fault.Usage("--temp-dir %s is not a folder", t.TempDir)
		}
	}
	return Budget{Tuning: t}, nil
}

// BatchBytes returns the size of a batch's text. Batches in flight get an eighth of the memory, and
// each takes about four times its text: the chunk, its rows and their encoding.
func (b Budget) BatchBytes() int {
	return min(max(int(b.Memory)/(32*b.MaxBatches), 4<<10), 512<<10)
}

// DatabaseCache returns the bytes that a database may cache in this process.
func (b Budget) DatabaseCache() int { return min(max(int(b.Memory)/8, 2<<20), 128<<20) }

// heldRows returns the bytes of rows that a graph may hold: what is left after batches in flight and the cache.
func (b Budget) heldRows() int {
	memory := int(b.Memory)
	return memory - min(memory/2, 32<<20+memory/16)
}
