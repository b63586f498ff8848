package engine

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
)

// Stream is a sequence of batches that has yet to be computed.
type Stream struct {
	graph *Graph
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
	return Stream{g, func(context.Context) ([]lane, error) {
		return []lane{{name: name, blocks: true, produce: func(ctx context.Context, emit func(pending) error) error {
			return source(ctx, func(item T) error {
				return emit(func() (*batcher.Batch, error) { return parse(item) })
			})
		}}}, nil
	}}
}

// Gather starts a stream from sources that run side by side and may block.
func Gather(g *Graph, name string, sources []Source[*batcher.Batch]) Stream {
	return Stream{g, func(context.Context) ([]lane, error) {
		lanes := make([]lane, len(sources))
		for i, source := range sources {
			lanes[i] = batchLane(name, source)
			lanes[i].blocks = true
		}
		return lanes, nil
	}}
}

// Map applies fn to each batch, on many at once.
func (s Stream) Map(name string, fn BatchFunc) Stream { return s.then(name, fn, false) }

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
	return Stream{s.graph, func(ctx context.Context) ([]lane, error) {
		lanes, err := s.plan(ctx)
		next := &step{name: name, fn: fn}
		if ordered {
			next.gate = newGate()
		}
		return extend(lanes, next), err
	}}
}

// Each is an action. It runs the stream and calls visit for each batch, in
// order and on the calling goroutine. The batch is released when visit returns.
func (s Stream) Each(ctx context.Context, name string, visit func(*batcher.Batch) error) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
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
			err := guard(name, func() error { return visit(f.batch) })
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

// drain runs the stream for the effects of its stages.
func (s Stream) drain(ctx context.Context) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
	x := s.graph.newExecution(ctx, lanes)
	defer x.fail(nil)
	x.run(lanes)
	return context.Cause(x.ctx)
}
