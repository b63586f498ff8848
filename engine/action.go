package engine

import (
	"context"
	"time"

	"github.com/loader/loader/batcher"
)

// Action is the end of a chain of stages. Making one runs nothing: Run runs the stages, and Explain lists them.
type Action struct {
	graph *Graph
	last  *node
	run   func(ctx context.Context) error
}

// Run runs the action's stages, and returns once they have all stopped.
// If several batches fail, the error is that of the first in the stream's order.
func (a Action) Run(ctx context.Context) error {
	// Sources may keep the context with which they were opened, so it lasts as long as the action.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	return a.run(ctx)
}

// Visit returns an action that calls visit for each batch, in order and on the goroutine that runs the action.
// The batch is released when visit returns.
func (s Stream) Visit(name string, visit func(*batcher.Batch) error) Action {
	n := s.graph.newNode(name, s.node)
	run := func(ctx context.Context) error { return s.visit(ctx, n.name, visit) }
	return Action{graph: s.graph, last: n, run: run}
}

// Drain returns an action that runs the stream for the effects of its stages.
func (s Stream) Drain() Action {
	return Action{graph: s.graph, last: s.node, run: s.drain}
}

// Fill returns an action that computes and sorts the rows, unless that has been done.
func (s *Sorted) Fill() Action {
	return Action{graph: s.graph, last: s.node, run: s.fill}
}

// Each is short for s.Visit(name, visit).Run(ctx).
func (s Stream) Each(ctx context.Context, name string, visit func(*batcher.Batch) error) error {
	return s.Visit(name, visit).Run(ctx)
}

// Run is short for s.Drain().Run(ctx).
func (s Stream) Run(ctx context.Context) error { return s.Drain().Run(ctx) }

// Wait is short for s.Fill().Run(ctx).
func (s *Sorted) Wait(ctx context.Context) error { return s.Fill().Run(ctx) }

func (s Stream) drain(ctx context.Context) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
	x := s.graph.newExecution(ctx, lanes)
	defer x.fail(nil)

	x.run(extend(lanes, &step{gate: newGate()}))
	return context.Cause(x.ctx)
}

func (s Stream) visit(ctx context.Context, name string, visit func(*batcher.Batch) error) error {
	lanes, err := s.plan(ctx)
	if err != nil {
		return err
	}
	x := s.graph.newExecution(ctx, lanes)
	defer x.fail(nil)

	// There is room for every batch that the action holds, so no worker waits to deliver one.
	delivered := make(chan *envelope, x.openLanes*x.laneCredits)
	lanes = extend(lanes, &step{name: name, gate: newGate(), deliver: delivered})
	go func() {
		x.run(lanes)
		close(delivered)
	}()

	for e := range delivered {
		if err := x.visit(name, e, visit); err != nil {
			x.fail(err)
		}
		e.release()
	}
	return context.Cause(x.ctx)
}

// visit shows a delivered batch to the action's function, unless the action has stopped.
func (x *execution) visit(name string, e *envelope, visit func(*batcher.Batch) error) error {
	if x.ctx.Err() != nil {
		return nil
	}
	start := time.Now()
	rowsIn := e.batch.Len()
	err := catchPanic(name, func() error { return visit(e.batch) })
	x.report(name, e, start, rowsIn)
	if err != nil {
		return err
	}
	return x.graph.KeepRejects(e.batch)
}
