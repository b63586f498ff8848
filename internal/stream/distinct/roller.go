package distinct

import (
	"github.com/loader/loader/internal/stream/distinct/sketch"
)

// roller merges windows that come in order into longer ones.
type roller struct {
	every Period
	kind  sketch.Kind
	done  func(*counter) error
	held  *counter
}

func (r *roller) add(w Window) error {
	if r.held != nil && !r.held.holds(w.start) {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if r.held == nil {
		r.held = &counter{span: r.every.around(w.start), Sketch: r.kind.New()}
	}
	return r.held.absorb(w)
}

func (r *roller) flush() error {
	held := r.held
	if r.held = nil; held == nil {
		return nil
	}
	return r.done(held)
}
