package distinct

import "github.com/loader/loader/internal/stream/distinct/sketch"

// accumulator is a window that is being counted.
type accumulator struct {
	span         span
	events, late int64
	sketch       sketch.Sketch
	// lastBatch is the number of the last batch that had an event for it, if it is in a partial.
	lastBatch int
}

func newAccumulator(s span, kind sketch.Kind) *accumulator {
	return &accumulator{span: s, sketch: kind.New()}
}

// window returns the figures so far.
func (a *accumulator) window() Window {
	distinct, saturated := a.sketch.Count()
	return Window{Events: a.events, Distinct: distinct, Late: a.late, Saturated: saturated, span: a.span}
}

// merge adds a window that lies within the accumulator's.
func (a *accumulator) merge(w Window) error {
	a.events += w.Events
	a.late += w.Late
	for _, shard := range w.shards {
		if err := a.sketch.Merge(shard); err != nil {
			return err
		}
	}
	return nil
}

// rollup merges windows that come in order into longer ones.
type rollup struct {
	every Period
	kind  sketch.Kind
	// done gets each of the longer windows once it is whole.
	done    func(*accumulator) error
	current *accumulator
}

func (r *rollup) add(w Window) error {
	if r.current != nil && !r.current.span.holds(w.span.start) {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if r.current == nil {
		r.current = newAccumulator(r.every.around(w.span.start), r.kind)
	}
	return r.current.merge(w)
}

// flush ends the current window. It must be called after the last add.
func (r *rollup) flush() error {
	if r.current == nil {
		return nil
	}
	whole := r.current
	r.current = nil
	return r.done(whole)
}
