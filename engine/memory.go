package engine

import "github.com/loader/loader/engine/internal/spill"

// Spool holds blocks of bytes for a stage that keeps something in a form of its own. The first blocks stay in the
// graph's memory, and the rest go to a temporary file.
type Spool struct{ spool *spill.Spool }

// NewSpool returns an empty spool, which is closed with the graph.
func (g *Graph) NewSpool() Spool {
	spool := spill.NewSpool(g.budget, g.options.TempDir)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.spools = append(g.spools, spool)
	return Spool{spool: spool}
}

// Add copies a block in. Many tasks may call it, until Each is called.
func (s Spool) Add(block []byte) error { return s.spool.Add(block) }

// Each visits the blocks, in no particular order. A block is valid only during the call.
func (s Spool) Each(visit func(block []byte) error) error { return s.spool.Each(visit) }

// Close frees the blocks before the graph is closed.
func (s Spool) Close() { s.spool.Close() }

// Words returns n zeroed words for a stage's own hash table, or as many as the graph's memory holds.
// Sorts have that much less memory until release is called.
func (g *Graph) Words(n int) (words []uint64, release func()) { return g.budget.Words(n) }
