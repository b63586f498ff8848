package engine

import (
	"time"

	"github.com/loader/loader/batcher"
)

// step is a stage in one execution. The last has a gate and no fn, and may deliver the batches.
type step struct {
	name    string
	fn      BatchFunc
	deliver chan<- *envelope
	gate    *gate // set if the step takes batches in order
	blocks  bool  // fn waits on the outside world, so it must not hold a worker
	failed  error // the first error to pass its gate
}

// envelope carries a batch, or the error that took its place, through a lane's steps.
// A lane ends with an envelope that has no batch and holds no credit, which tells the gates to move on.
type envelope struct {
	at      position
	batch   *batcher.Batch
	err     error
	steps   []*step       // those still to come
	credits chan struct{} // its lane's, of which it holds one
	ready   time.Time     // when it became ready for its next step
}

func (e *envelope) endsLane() bool { return e.credits == nil }

// release frees the batch and gives back its credit.
func (e *envelope) release() {
	if e.batch != nil {
		e.batch.Release()
		e.batch = nil
	}
	if !e.endsLane() {
		<-e.credits
	}
}

// advance takes an envelope through its steps, until it is past the last or must wait at a gate.
func (x *execution) advance(e *envelope) {
	for e != nil && x.ctx.Err() == nil {
		switch s := e.steps[0]; {
		case s.gate == nil:
			x.apply(e)
		case s.fn == nil:
			x.passLastGate(s, e)
			return
		case s.blocks:
			x.passGateOffPool(s, e)
			return
		default:
			e = x.passGate(s, e)
		}
	}
}

// passGate applies an ordered step to every envelope whose turn has come.
// It returns the last of them for this worker to advance, or nil if there is none.
func (x *execution) passGate(s *step, arrived *envelope) *envelope {
	var kept *envelope
	for e := s.gate.arrive(arrived); e != nil && x.ctx.Err() == nil; e = s.gate.leave() {
		if kept != nil {
			x.handOff(kept)
		}
		x.applyInOrder(s, e)
		kept = e
	}
	return kept
}

// passGateOffPool is passGate on a new goroutine, which gives each envelope back to the workers.
func (x *execution) passGateOffPool(s *step, arrived *envelope) {
	first := s.gate.arrive(arrived)
	if first == nil {
		return
	}
	x.tasks.Go(func() {
		for e := first; e != nil && x.ctx.Err() == nil; e = s.gate.leave() {
			x.applyInOrder(s, e)
			x.submit(func() { x.advance(e) })
		}
	})
}

// passLastGate delivers every envelope whose turn has come, and stops the action at the first that has an error.
func (x *execution) passLastGate(s *step, arrived *envelope) {
	if s.deliver == nil {
		// Only its error has to wait for its turn. Releasing it lets later lanes go on.
		arrived.release()
	}
	for e := s.gate.arrive(arrived); e != nil && x.ctx.Err() == nil; e = s.gate.leave() {
		switch {
		case e.err != nil:
			x.fail(e.err)
		case s.deliver != nil && !e.endsLane():
			s.deliver <- e
		}
	}
}

// applyInOrder applies a step whose gate the caller holds. An error travels on to the last gate, so that the one
// reported is the first in the input, whichever worker was faster. Nothing after it gets through an ordered stage.
func (x *execution) applyInOrder(s *step, e *envelope) {
	if s.failed != nil {
		e.err = s.failed
	}
	x.apply(e)
	s.failed = e.err
}

// apply takes an envelope past its next step.
func (x *execution) apply(e *envelope) {
	s := e.steps[0]
	e.steps = e.steps[1:]
	if e.err != nil || e.endsLane() {
		return
	}
	e.err = catchPanic(s.name, func() error { return x.transform(s, e) })
}

// transform replaces the envelope's batch with what the step makes of it, and keeps the rejects of both.
func (x *execution) transform(s *step, e *envelope) error {
	start := time.Now()
	in := e.batch
	rowsIn := in.Len()
	out, err := s.fn(in)
	if err != nil {
		return err
	}
	e.batch = out
	x.report(s.name, e, start, rowsIn)

	if out != in {
		defer in.Release()
		if err := x.graph.KeepRejects(in); err != nil {
			return err
		}
	}
	return x.graph.KeepRejects(out)
}

// report tells the monitor that a stage has just dealt with an envelope.
func (x *execution) report(stage string, e *envelope, start time.Time, rowsIn int) {
	task := newTask(stage, e.at, e.ready, start)
	task.RowsIn = rowsIn
	task.RowsOut = e.batch.Len()
	e.ready = start.Add(task.Duration)
	x.graph.monitor.record(task)
}
