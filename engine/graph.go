package engine

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// Options bounds what a graph may use. None of them changes its results.
type Options struct {
	Memory     int    // bytes of rows held before they spill; default 1 GiB
	TempDir    string // where they spill; default the system's
	FanIn      int    // spilled runs merged at once; default 256
	BatchBytes int    // the size of the batches that a Sorted makes; default 512 KiB
	MaxBatches int    // batches that an action holds at once; default 4 a worker

	// OnTask, if set, is called with each task that has finished, one at a time and never on a worker.
	OnTask func(Task)
}

// Graph owns the stages of one job and the rows that they hold. Its actions are run from one goroutine.
type Graph struct {
	pool    *Pool
	options Options
	budget  *spill.Budget
	monitor *monitor
	rejects *Sorted

	mu     sync.Mutex // guards the rest and the nodes' edges, since a join's branches are planned at once
	nodes  map[string]*node
	sorts  []*Sorted
	spools []*spill.Spool
}

// NewGraph returns an empty graph, which must be closed.
func NewGraph(pool *Pool, options Options) *Graph {
	options.Memory = cmp.Or(options.Memory, 1<<30)
	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	options.MaxBatches = cmp.Or(options.MaxBatches, 4*pool.size)
	options.FanIn = max(cmp.Or(options.FanIn, 256), 2)

	g := &Graph{
		pool:    pool,
		options: options,
		budget:  spill.NewBudget(options.Memory),
		monitor: startMonitor(options.OnTask),
		nodes:   map[string]*node{},
	}
	g.rejects = g.Collect("rejects", func(*batcher.Schema) KeyFunc { return lineKey })
	return g
}

func lineKey(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(row.Line()))
}

// Close frees the graph's memory and temporary files.
func (g *Graph) Close() {
	for _, s := range g.sorts {
		s.Close()
	}
	for _, s := range g.spools {
		s.Close()
	}
	g.monitor.stop()
}

// Spilled returns the bytes written to temporary files so far.
func (g *Graph) Spilled() int64 { return g.budget.Spilled.Load() }

// Rejects holds what stages have set aside with Batch.Reject, in line order.
// Read it last: it takes no more rows after that.
func (g *Graph) Rejects() *Sorted { return g.rejects }

// KeepRejects moves a batch's rejects to the graph, as the end of each stage does.
func (g *Graph) KeepRejects(b *batcher.Batch) error {
	rejects := b.TakeRejects()
	if rejects == nil {
		return nil
	}
	defer rejects.Release()
	return g.rejects.Add(rejects)
}

// node is a stage's place in the graph.
type node struct {
	name   string
	inputs []*node
	// fillers add rows to a Sorted as their second output. Only Explain shows them.
	fillers []*node
}

// newNode adds a stage. If another has its name, it gets a number, since tasks are summed up by name.
func (g *Graph) newNode(name string, inputs ...*node) *node {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := &node{name: name, inputs: inputs}
	for i := 2; g.nodes[n.name] != nil; i++ {
		n.name = fmt.Sprintf("%s (%d)", name, i)
	}
	g.nodes[n.name] = n
	return n
}
