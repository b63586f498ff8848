package engine

import (
	"context"
	"errors"
	"iter"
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
	steps   []*step
	blocks  bool // produce waits on the outside world, so it must not hold a worker
	late    bool // it starts when all earlier lanes have ended
	// rowsIn is set if produce makes its batches from other rows. It counts those used since the last batch.
	rowsIn *int
}

// batchLane returns a lane whose source makes whole batches.
func batchLane(name string, source Source[*batcher.Batch]) lane {
	produce := func(ctx context.Context, emit func(pending) error) error {
		return source(ctx, func(b *batcher.Batch) error {
			return emit(func() (*batcher.Batch, error) { return b, nil })
		})
	}
	return lane{name: name, produce: produce}
}

// extend adds a step to every lane.
func extend(lanes []lane, next *step) []lane {
	for i := range lanes {
		lanes[i].steps = append(lanes[i].steps, next)
	}
	return lanes
}

// takeRowsIn returns the number of rows that went into the batch just produced, or 0 if the lane does not count them.
func (l *lane) takeRowsIn() int {
	if l.rowsIn == nil {
		return 0
	}
	rows := *l.rowsIn
	*l.rowsIn = 0
	return rows
}

// feeder gives one lane's batches to the workers. It takes a credit for each, which comes back when the batch is
// released. Credits are per lane, so the lane that a gate waits for can always move.
type feeder struct {
	execution *execution
	lane      *lane
	credits   chan struct{}
	next      position
}

// run returns when the lane has ended and its batches have been released, or the action has stopped.
func (f *feeder) run() {
	x := f.execution
	feed := f.feedFromWorkers
	if f.lane.blocks {
		feed = f.feedFromHere
	}
	err := catchPanic(f.lane.name, feed)

	end := &envelope{at: f.next, err: err, steps: f.lane.steps}
	x.submit(func() { x.advance(end) })

	for range cap(f.credits) {
		if err := x.acquire(f.credits); err != nil {
			return
		}
	}
}

// feedFromHere runs the lane's source on the feeder's own goroutine.
func (f *feeder) feedFromHere() error {
	x := f.execution
	resumed := time.Now()
	return f.lane.produce(x.ctx, func(item pending) error {
		// A source that uses rows has been at work. Any other has only been waiting for input.
		var worked time.Duration
		if f.lane.rowsIn != nil {
			worked = time.Since(resumed)
		}
		rowsIn := f.lane.takeRowsIn()
		if err := x.acquire(f.credits); err != nil {
			return err
		}

		e := f.newEnvelope(time.Now().Add(-worked))
		x.submit(func() { f.launch(e, item, time.Now().Add(-worked), rowsIn) })
		resumed = time.Now()
		return nil
	})
}

var errStopped = errors.New("the action has stopped")

// feedFromWorkers runs the lane's source as a coroutine that a task resumes for one batch.
func (f *feeder) feedFromWorkers() error {
	x := f.execution
	var sourceErr error
	next, stop := iter.Pull(func(yield func(pending) bool) {
		emit := func(item pending) error {
			if !yield(item) {
				return errStopped
			}
			return nil
		}
		sourceErr = catchPanic(f.lane.name, func() error { return f.lane.produce(x.ctx, emit) })
	})
	defer stop()

	produced := make(chan bool, 1)
	for {
		if err := x.acquire(f.credits); err != nil {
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
			e := f.newEnvelope(created)
			rowsIn := f.lane.takeRowsIn()
			produced <- true // From here on, another task may resume the source.
			f.launch(e, item, start, rowsIn)
		})
		if !<-produced {
			<-f.credits
			return sourceErr
		}
	}
}

func (f *feeder) newEnvelope(ready time.Time) *envelope {
	e := &envelope{at: f.next, steps: f.lane.steps, credits: f.credits, ready: ready}
	f.next.batch++
	return e
}

// launch makes the envelope's batch, on a worker, and starts it on its steps.
func (f *feeder) launch(e *envelope, item pending, start time.Time, rowsIn int) {
	x := f.execution
	if x.ctx.Err() != nil {
		return
	}
	e.err = catchPanic(f.lane.name, func() error {
		var err error
		e.batch, err = item()
		if err != nil {
			return err
		}
		if rowsIn == 0 {
			rowsIn = e.batch.Len() + e.batch.Rejected()
		}
		x.report(f.lane.name, e, start, rowsIn)
		return x.graph.KeepRejects(e.batch)
	})
	x.advance(e)
}
