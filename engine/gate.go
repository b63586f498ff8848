package engine

import "sync"

// position is a batch's place in a stream.
type position struct{ lane, batch int }

// gate lets envelopes through one at a time, in order. One that comes early is parked and its worker goes free.
// Whoever holds the gate when its turn comes takes it up.
type gate struct {
	mu     sync.Mutex
	next   position
	held   bool
	parked map[position]*envelope
}

func newGate() *gate { return &gate{parked: map[position]*envelope{}} }

// arrive parks e. If it returns an envelope, the caller holds the gate until leave returns nil.
func (g *gate) arrive(e *envelope) *envelope {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.parked[e.at] = e
	if g.held {
		return nil
	}
	return g.admit()
}

// leave returns the next envelope if it is waiting, and otherwise frees the gate.
func (g *gate) leave() *envelope {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.admit()
}

func (g *gate) admit() *envelope {
	e := g.parked[g.next]
	g.held = e != nil
	if e == nil {
		return nil
	}

	delete(g.parked, g.next)
	if e.endsLane() {
		g.next = position{lane: g.next.lane + 1}
	} else {
		g.next.batch++
	}
	return e
}
