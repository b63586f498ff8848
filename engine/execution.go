package engine

import (
	"context"
	"sync"
)

// execution is one run of an action. Each open lane has a goroutine, its feeder, which queues a task for each batch.
type execution struct {
	graph       *Graph
	ctx         context.Context
	fail        context.CancelCauseFunc
	openLanes   int // how many lanes run at once
	laneCredits int // how many batches each may hold
	tasks       sync.WaitGroup
}

func (g *Graph) newExecution(ctx context.Context, lanes []lane) *execution {
	ctx, fail := context.WithCancelCause(ctx)
	openLanes := max(min(len(lanes), g.options.MaxBatches, 2*g.pool.size), 1)
	return &execution{
		graph:       g,
		ctx:         ctx,
		fail:        fail,
		openLanes:   openLanes,
		laneCredits: g.options.MaxBatches / openLanes,
	}
}

// run returns when every lane and task has ended.
func (x *execution) run(lanes []lane) {
	var feeders sync.WaitGroup
	open := make(chan struct{}, x.openLanes)
	for i := range lanes {
		if lanes[i].late {
			feeders.Wait()
		}
		if err := x.acquire(open); err != nil {
			break
		}
		f := &feeder{
			execution: x,
			lane:      &lanes[i],
			credits:   make(chan struct{}, x.laneCredits),
			next:      position{lane: i},
		}
		feeders.Go(func() {
			f.run()
			<-open
		})
	}
	feeders.Wait()
	x.tasks.Wait()
}

// acquire takes a place in a semaphore, or returns why the action has stopped.
func (x *execution) acquire(semaphore chan struct{}) error {
	select {
	case semaphore <- struct{}{}:
	case <-x.ctx.Done():
	}
	return context.Cause(x.ctx)
}

// submit queues a task, and waits for room to do so. Workers never call it, since they are the ones who make room.
func (x *execution) submit(task func()) {
	x.tasks.Add(1)
	x.graph.pool.queue <- func() {
		defer x.tasks.Done()
		task()
	}
}

// handOff lets another worker advance the envelope if the queue has room, and otherwise advances it here.
func (x *execution) handOff(e *envelope) {
	x.tasks.Add(1)
	task := func() {
		defer x.tasks.Done()
		x.advance(e)
	}
	select {
	case x.graph.pool.queue <- task:
	default:
		task()
	}
}
