package engine

import (
	"context"
	"slices"
	"sync"
	"time"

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
	return Stream{g, n, func(context.Context) ([]lane, error) {
		return []lane{{name: n.name, blocks: true, produce: func(ctx context.Context, emit func(pending) error) error {
			return source(ctx, func(item T) error {
				return emit(func() (*batcher.Batch, error) { return parse(item) })
			})
		}}}, nil
	}}
}

// Gather starts a stream from sources that run side by side and may block.
func Gather(g *Graph, name string, sources []Source[*batcher.Batch]) Stream {
	n := g.newNode(name)
	return Stream{g, n, func(context.Context) ([]lane, error) {
		lanes := make([]lane, len(sources))
		for i, source := range sources {
			lanes[i] = batchLane(n.name, source)
			lanes[i].blocks = true
		}
		return lanes, nil
	}}
}

// Map applies fn to each batch, on many at once.
func (s Stream) Map(name string, fn BatchFunc) Stream { return s.then(name, fn, false) }

// After notes that the stream's last stage also reads these, which only its metrics show.
func (s Stream) After(others ...*Sorted) Stream {
	s.graph.mu.Lock()
	defer s.graph.mu.Unlock()
	for _, other := range others {
		s.node.inputs = append(s.node.inputs, other.node)
	}
	return s
}

// InOrder applies fn to one batch at a time, in the stream's order.
func (s Stream) InOrder(name string, fn BatchFunc) Stream { return s.then(name, fn, true) }

// Filter keeps the rows for which keep is true.
func (s Stream) Filter(name string, keep func(batcher.Row) bool) Stream {
	return s.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool { return !keep(row) })
		return b, nil
	})
}

func (s Stream) then(name string, fn BatchFunc, ordered bool) Stream {
	n := s.graph.newNode(name, s.node)
	return Stream{s.graph, n, func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		next := &step{name: n.name, fn: fn}
		if ordered {
			next.gate = newGate()
		}
		return extend(lanes, next), err
	}}
}

// OrEmpty puts a batch of no rows before those that a Sorted makes, so that later stages see at least one.
func (s Stream) OrEmpty() Stream {
	return Stream{s.graph, s.node, func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		empty := batchLane(s.node.name, func(_ context.Context, emit func(*batcher.Batch) error) error { return emit(batcher.New(nil)) })
		return append([]lane{empty}, lanes...), err
	}}
}

// Beside computes other while it computes whatever s waits on, and then lets
// choose extend s in the light of what other holds.
func (s Stream) Beside(name string, other *Sorted, choose func(ctx context.Context, s Stream) (Stream, error)) Stream {
	n := &node{name, []*node{s.node, other.node}} // stands in for the stages that choose will add
	return Stream{s.graph, n, func(ctx context.Context) ([]lane, error) {
		branches, fail := context.WithCancelCause(ctx)
		defer fail(nil)
		var side sync.WaitGroup
		side.Go(func() {
			if err := other.Wait(branches); err != nil {
				fail(err)
			}
		})
		lanes, err := s.plan(branches)
		if err != nil {
			fail(err)
		}
		if side.Wait(); branches.Err() != nil {
			return nil, context.Cause(branches)
		}
		chosen, err := choose(ctx, Stream{s.graph, s.node, func(context.Context) ([]lane, error) { return lanes, nil }})
		if err != nil {
			return nil, err
		}
		s.graph.mu.Lock()
		*n = *chosen.node
		s.graph.mu.Unlock()
		return chosen.plan(ctx)
	}}
}

// Each is an action. It runs the stream and calls visit for each batch, in
// order and on the calling goroutine. The batch is released when visit returns.
func (s Stream) Each(ctx context.Context, name string, visit func(*batcher.Batch) error) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
	name = s.graph.newNode(name, s.node).name
	x := s.graph.newExecution(ctx, lanes)
	defer x.fail(nil)
	// There is room for every batch in flight, so no worker waits to deliver one.
	delivered := make(chan *flight, x.openLanes*x.laneCredits)
	extend(lanes, &step{name: name, gate: newGate(), deliver: delivered})
	go func() {
		x.run(lanes)
		close(delivered)
	}()
	for f := range delivered {
		if x.ctx.Err() == nil {
			start, rows := time.Now(), f.batch.Len()
			err := guard(name, func() error { return visit(f.batch) })
			x.report(name, f, start, rows)
			if err == nil {
				err = s.graph.KeepRejects(f.batch)
			}
			if err != nil {
				x.fail(err)
			}
		}
		f.land()
	}
	return context.Cause(x.ctx)
}

// Run is an action. It runs the stream for the effects of its stages.
func (s Stream) Run(ctx context.Context) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
	x := s.graph.newExecution(ctx, lanes)
	defer x.fail(nil)
	x.run(extend(lanes, &step{gate: newGate()}))
	return context.Cause(x.ctx)
}
