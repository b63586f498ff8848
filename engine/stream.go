package engine

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
)

// Stream is a sequence of batches that has yet to be computed.
type Stream struct {
	graph *Graph
	node  *node
	// plan computes whatever the stream waits on and returns its lanes.
	plan func(ctx context.Context) ([]lane, error)
}

// Source produces items until it runs out or emit fails, and returns emit's error if it does.
type Source[T any] func(ctx context.Context, emit func(T) error) error

// BatchFunc transforms a batch, in place or into a new one. A new batch must
// not point into the old, which is released.
type BatchFunc func(*batcher.Batch) (*batcher.Batch, error)

// Read starts a stream from a sequential source, which gets a goroutine of its
// own and may block. Workers turn its items into batches with parse.
func Read[T any](g *Graph, name string, source Source[T], parse func(T) (*batcher.Batch, error)) Stream {
	n := g.newNode(name)
	produce := func(ctx context.Context, emit func(pending) error) error {
		return source(ctx, func(item T) error {
			return emit(func() (*batcher.Batch, error) { return parse(item) })
		})
	}
	plan := func(context.Context) ([]lane, error) {
		return []lane{{name: n.name, produce: produce, blocks: true}}, nil
	}
	return Stream{graph: g, node: n, plan: plan}
}

// Gather starts a stream from sources that run side by side and may block.
//
// Each action that needs the stream calls open, on the goroutine that runs the action, and with a context that lasts
// until the action ends. (The Sorted of a Beside or Join is filled by an action that has its own goroutine.)
// An action that fails may leave some of the sources unstarted.
func Gather(g *Graph, name string, open func(ctx context.Context) ([]Source[*batcher.Batch], error)) Stream {
	n := g.newNode(name)
	plan := func(ctx context.Context) ([]lane, error) {
		sources, err := open(ctx)
		if err != nil {
			return nil, err
		}
		lanes := make([]lane, len(sources))
		for i, source := range sources {
			lanes[i] = batchLane(n.name, source)
		}
		return lanes, nil
	}
	return Stream{graph: g, node: n, plan: plan}.OffPool()
}

// OffPool lets the stream's sources wait on the outside world: they run on goroutines of their own, and hold no worker.
// The combiners of Reduce and Merge are sources. Those of Join may not be, and later stages are not. It adds no stage.
func (s Stream) OffPool() Stream {
	plan := func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		if err != nil {
			return nil, err
		}
		for i := range lanes {
			lanes[i].blocks = true
		}
		return lanes, nil
	}
	return Stream{graph: s.graph, node: s.node, plan: plan}
}

// Map applies fn to each batch, on many at once.
func (s Stream) Map(name string, fn BatchFunc) Stream { return s.then(name, fn, concurrent) }

// InOrder applies fn to one batch at a time, in the stream's order.
func (s Stream) InOrder(name string, fn BatchFunc) Stream { return s.then(name, fn, ordered) }

// Call is InOrder for a function that waits on the outside world, such as a database.
// It runs on a goroutine of its own, and holds no worker.
func (s Stream) Call(name string, fn BatchFunc) Stream { return s.then(name, fn, blocking) }

// Filter keeps the rows for which keep is true.
func (s Stream) Filter(name string, keep func(batcher.Row) bool) Stream {
	return s.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool { return !keep(row) })
		return b, nil
	})
}

// scheduling says where and when a stage's function runs.
type scheduling int

const (
	concurrent scheduling = iota // on workers, for many batches at once
	ordered                      // on a worker, for one batch after another
	blocking                     // off the pool, for one batch after another
)

func (s Stream) then(name string, fn BatchFunc, how scheduling) Stream {
	n := s.graph.newNode(name, s.node)
	plan := func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		if err != nil {
			return nil, err
		}
		next := &step{name: n.name, fn: fn, blocks: how == blocking}
		if how != concurrent {
			next.gate = newGate()
		}
		return extend(lanes, next), nil
	}
	return Stream{graph: s.graph, node: n, plan: plan}
}

// OrEmpty puts a batch of no rows in front of a stream that comes straight from a Sorted,
// so that later stages see at least one.
func (s Stream) OrEmpty() Stream {
	emitEmpty := func(_ context.Context, emit func(*batcher.Batch) error) error { return emit(batcher.New(nil)) }
	plan := func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		if err != nil {
			return nil, err
		}
		return slices.Insert(lanes, 0, batchLane(s.node.name, emitEmpty)), nil
	}
	return Stream{graph: s.graph, node: s.node, plan: plan}
}
