package engine

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"sync"
	"time"

	"github.com/loader/loader/batcher"
)

// pending is a batch that a worker has yet to make.
type pending func() (*batcher.Batch, error)

// lane is one sequential source of batches and the steps that they pass through.
// A stream's order is that of its lanes, then of the batches in each.
type lane struct {
	name    string
	produce Source[pending]
	blocks  bool // it waits on the outside world, so it must not hold a worker
	late    bool // it starts when all earlier lanes have ended
	steps   []*step
	taken   *int // if set, the rows that produce has used since it was last cleared
}

func batchLane(name string, source Source[*batcher.Batch]) lane {
	return lane{name: name, produce: func(ctx context.Context, emit func(pending) error) error {
		return source(ctx, func(b *batcher.Batch) error {
			return emit(func() (*batcher.Batch, error) { return b, nil })
		})
	}}
}

// step is a stage in one execution. The last has a gate and no fn, and may deliver the batches.
type step struct {
	name    string
	fn      BatchFunc
	deliver chan<- *flight
	gate    *gate // set if the step takes batches in order
	blocks  bool  // fn waits on the outside world, so it must not hold a worker
	failed  error // the first error to pass its gate
}

func extend(lanes []lane, next *step) []lane {
	for i := range lanes {
		lanes[i].steps = append(lanes[i].steps, next)
	}
	return lanes
}

// flight is a batch on its way through a lane's steps. A lane ends with a
// flight that has no batch, which tells the gates to move on.
type flight struct {
	at      position
	batch   *batcher.Batch
	err     error
	steps   []*step // still to come
	credits chan struct{}
	ready   time.Time // for its next step
}

func (f *flight) isLast() bool { return f.credits == nil }

func (f *flight) land() {
	if f.batch != nil {
		f.batch.Release()
	}
	if !f.isLast() {
		<-f.credits
	}
}

// execution is one action's run. Each open lane has a goroutine that takes a
// credit for each batch and queues a task for it. Credits are per lane, so the
// lane that a gate waits for can always move.
type execution struct {
	graph       *Graph
	ctx         context.Context
	fail        context.CancelCauseFunc
	openLanes   int
	laneCredits int
	tasks       sync.WaitGroup
}

func (g *Graph) newExecution(ctx context.Context, lanes []lane) *execution {
	x := &execution{graph: g}
	x.ctx, x.fail = context.WithCancelCause(ctx)
	x.openLanes = max(min(len(lanes), g.options.MaxBatches, 2*g.pool.size), 1)
	x.laneCredits = g.options.MaxBatches / x.openLanes
	return x
}

// run returns when every lane and task has ended.
func (x *execution) run(lanes []lane) {
	var drivers sync.WaitGroup
	open := make(chan struct{}, x.openLanes)
	for i := range lanes {
		if lanes[i].late {
			drivers.Wait()
		}
		if x.acquire(open) != nil {
			break
		}
		drivers.Go(func() {
			x.drive(i, &lanes[i])
			<-open
		})
	}
	drivers.Wait()
	x.tasks.Wait()
}

func (x *execution) acquire(semaphore chan struct{}) error {
	select {
	case semaphore <- struct{}{}:
	case <-x.ctx.Done():
	}
	return context.Cause(x.ctx)
}

// drive feeds one lane to the workers, and returns when its batches have landed.
func (x *execution) drive(index int, l *lane) {
	credits := make(chan struct{}, x.laneCredits)
	at := position{lane: index}
	newFlight := func() *flight {
		at.batch++
		return &flight{at: position{index, at.batch - 1}, steps: l.steps, credits: credits}
	}
	feed := x.feedFromWorkers
	if l.blocks {
		feed = x.feedFromHere
	}
	err := guard(l.name, func() error { return feed(l, credits, newFlight) })
	x.submit(func() { x.advance(&flight{at: at, err: err, steps: l.steps}) })
	for range x.laneCredits {
		if x.acquire(credits) != nil {
			return
		}
	}
}

func (x *execution) feedFromHere(l *lane, credits chan struct{}, newFlight func() *flight) error {
	resumed := time.Now()
	return l.produce(x.ctx, func(item pending) error {
		// A source that uses rows is a stage at work, and not only waiting for input.
		var worked time.Duration
		var taken int
		if l.taken != nil {
			worked = time.Since(resumed)
			taken, *l.taken = *l.taken, 0
		}
		if err := x.acquire(credits); err != nil {
			return err
		}
		f := newFlight()
		f.ready = time.Now().Add(-worked)
		x.submit(func() { x.launch(l, f, item, time.Now().Add(-worked), taken) })
		resumed = time.Now()
		return nil
	})
}

// feedFromWorkers runs the lane's source as a coroutine that a task resumes for one batch.
func (x *execution) feedFromWorkers(l *lane, credits chan struct{}, newFlight func() *flight) (err error) {
	next, stop := iter.Pull(func(yield func(pending) bool) {
		err = guard(l.name, func() error {
			return l.produce(x.ctx, func(item pending) error {
				if !yield(item) {
					return errStopped
				}
				return nil
			})
		})
	})
	defer stop()
	produced := make(chan bool, 1)
	for {
		if err := x.acquire(credits); err != nil {
			return err
		}
		created := time.Now()
		x.submit(func() {
			start := time.Now()
			item, ok := next()
			if !ok {
				produced <- false
				return
			}
			f, taken := newFlight(), 0
			if f.ready = created; l.taken != nil {
				taken, *l.taken = *l.taken, 0
			}
			produced <- true
			x.launch(l, f, item, start, taken)
		})
		if !<-produced {
			<-credits
			return err
		}
	}
}

var errStopped = errors.New("the action has stopped")

// submit queues a task, waiting for room. Workers never call it.
func (x *execution) submit(task func()) {
	x.tasks.Add(1)
	x.graph.pool.queue <- func() {
		defer x.tasks.Done()
		task()
	}
}

// handOff lets another worker take the flight on if the queue has room, and otherwise takes it on here.
func (x *execution) handOff(f *flight) {
	x.tasks.Add(1)
	task := func() {
		defer x.tasks.Done()
		x.advance(f)
	}
	select {
	case x.graph.pool.queue <- task:
	default:
		task()
	}
}

func (x *execution) launch(l *lane, f *flight, item pending, start time.Time, taken int) {
	if x.ctx.Err() != nil {
		return
	}
	f.err = guard(l.name, func() (err error) {
		if f.batch, err = item(); err != nil {
			return err
		}
		x.report(l.name, f, start, cmp.Or(taken, f.batch.Len()+f.batch.Rejected()))
		return x.graph.KeepRejects(f.batch)
	})
	x.advance(f)
}

// advance takes a flight through its steps until it lands or must wait at a gate.
func (x *execution) advance(f *flight) {
	for f != nil && x.ctx.Err() == nil {
		if f.steps[0].gate != nil {
			f = x.passGate(f)
		} else {
			x.apply(f)
		}
	}
}

// passGate applies an ordered step to every flight whose turn has come, and
// returns the last of them for this worker to take on.
func (x *execution) passGate(f *flight) (kept *flight) {
	s := f.steps[0]
	if s.blocks {
		if first := s.gate.arrive(f); first != nil {
			x.tasks.Go(func() { x.callOffPool(s, first) })
		}
		return nil
	}
	if s.fn == nil && s.deliver == nil { // only its error need wait, so later lanes are not held up
		f.land()
		f.batch = nil
	}
	for f = s.gate.arrive(f); f != nil && x.ctx.Err() == nil; f = s.gate.leave() {
		if kept != nil {
			x.handOff(kept)
			kept = nil
		}
		switch {
		case s.fn != nil:
			x.applyInOrder(s, f)
			kept = f
		case f.err != nil:
			x.fail(f.err)
		case s.deliver != nil && !f.isLast():
			s.deliver <- f
		}
	}
	return kept
}

// callOffPool applies a blocking step to every flight whose turn has come, and gives each back to the workers.
func (x *execution) callOffPool(s *step, first *flight) {
	for f := first; f != nil && x.ctx.Err() == nil; f = s.gate.leave() {
		x.applyInOrder(s, f)
		x.submit(func() { x.advance(f) })
	}
}

// applyInOrder applies a step whose gate the caller holds. An error travels on to the last gate, so that the one
// reported is the first in the input, whichever worker was faster. Nothing after it gets through an ordered stage.
func (x *execution) applyInOrder(s *step, f *flight) {
	if s.failed != nil {
		f.err = s.failed
	}
	x.apply(f)
	s.failed = f.err
}

func (x *execution) apply(f *flight) {
	s := f.steps[0]
	f.steps = f.steps[1:]
	if f.err != nil || f.isLast() {
		return
	}
	f.err = guard(s.name, func() error {
		in, start, rows := f.batch, time.Now(), f.batch.Len()
		out, err := s.fn(in)
		if err != nil {
			return err
		}
		f.batch = out
		x.report(s.name, f, start, rows)
		if out != in {
			defer in.Release()
			if err := x.graph.KeepRejects(in); err != nil {
				return err
			}
		}
		return x.graph.KeepRejects(out)
	})
}

// report tells the monitor that a stage has just dealt with a flight.
func (x *execution) report(stage string, f *flight, start time.Time, rowsIn int) {
	task := newTask(stage, f.at, f.ready, start)
	task.RowsIn, task.RowsOut = rowsIn, f.batch.Len()
	f.ready = start.Add(task.Duration)
	x.graph.monitor.queue <- finished{Task: task}
}
