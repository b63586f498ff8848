// Package engine runs a lazy graph of stages over batches of rows, on a fixed
// pool of workers and in bounded memory. It knows no file format or database.
//
// Read and Gather start a Stream. Map, Filter and InOrder extend it, and
// neighbouring stages run back to back in one task. Sort and PartitionBy end it
// in a Sorted, which holds every row, in memory or on disk, and starts new
// streams through Rows, Reduce, Join and Merge.
//
// Nothing runs until an action is called: Stream.Each, Stream.Run or Sorted.Wait. A Sorted is
// computed once, so later actions on the graph can depend on what earlier ones saw.
package engine

import (
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Options bounds what a graph may use. None of them changes its results.
type Options struct {
	Memory     int    // bytes of rows held before they spill; default 1 GiB
	TempDir    string // where they spill; default the system's
	BatchBytes int    // the size of the batches that a Sorted makes; default 512 KiB
	MaxBatches int    // batches in flight in an action; default 4 a worker
	// OnTask, if set, is called on the monitor's goroutine with each task that has finished.
	OnTask func(Task)
	FanIn  int // runs merged at once; default 256
}

// Graph owns the stages of one job and the rows that they hold. Actions are
// called from one goroutine.
type Graph struct {
	pool    *Pool
	options Options
	budget  *spill.Budget
	monitor *monitor
	mu      sync.Mutex // guards sorts and nodes, since branches are planned at once
	nodes   map[string]*node
	sorts   []*Sorted
	rejects *Sorted
}

// NewGraph returns an empty graph, which must be closed.
func NewGraph(pool *Pool, options Options) *Graph {
	options.Memory = cmp.Or(options.Memory, 1<<30)
	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	options.MaxBatches = cmp.Or(options.MaxBatches, 4*pool.size)
	options.FanIn = max(cmp.Or(options.FanIn, 256), 2)
	g := &Graph{pool: pool, options: options, nodes: map[string]*node{}, budget: spill.NewBudget(options.Memory), monitor: startMonitor(options.OnTask)}
	g.rejects = g.Collect("rejects", func(*batcher.Schema) KeyFunc {
		return func(dst []byte, row batcher.Row) []byte {
			return binary.BigEndian.AppendUint64(dst, uint64(row.Line()))
		}
	})
	return g
}

// Rejects holds what stages have set aside with Batch.Reject, in line order.
// Read it last: it takes no more rows after that.
func (g *Graph) Rejects() *Sorted { return g.rejects }

// Spilled returns the bytes written to temporary files so far.
func (g *Graph) Spilled() int64 { return g.budget.Spilled.Load() }

// Close frees the graph's memory and temporary files.
func (g *Graph) Close() {
	for _, s := range g.sorts {
		s.Close()
	}
	g.monitor.stop()
}

// KeepRejects moves a batch's rejects to the graph, as the end of each stage does.
func (g *Graph) KeepRejects(b *batcher.Batch) error {
	rejects := b.TakeRejects()
	if rejects == nil {
		return nil
	}
	defer rejects.Release()
	return g.rejects.Add(rejects)
}
