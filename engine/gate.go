package engine

import "sync"

type position struct{ lane, batch int }

// gate lets flights through one at a time, in order. A flight that comes early
// is parked and its worker goes free; the worker that holds the gate takes it up.
type gate struct {
	mu     sync.Mutex
	next   position
	held   bool
	parked map[position]*flight
}

func newGate() *gate { return &gate{parked: map[position]*flight{}} }

// arrive parks f. If it returns a flight, the caller holds the gate until leave returns nil.
func (g *gate) arrive(f *flight) *flight {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.parked[f.at] = f
	if g.held {
		return nil
	}
	return g.admit()
}

// leave returns the next flight if it is waiting, and otherwise frees the gate.
func (g *gate) leave() *flight {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.admit()
}

func (g *gate) admit() *flight {
	f := g.parked[g.next]
	if g.held = f != nil; !g.held {
		return nil
	}
	delete(g.parked, g.next)
	if g.next.batch++; f.isLast() {
		g.next = position{lane: g.next.lane + 1}
	}
	return f
}
