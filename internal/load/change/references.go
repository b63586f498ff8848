package change

import (
	"context"
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/sink"
)

// inReferenceOrder sorts packed changes so that a row is inserted after the one that it refers to, and deleted before
// it. Retrying in any other order frees one row of a chain in each pass, which takes quadratic time.
//
// The order is only a guess, from hashes of the values: the database still judges each change.
func inReferenceOrder(ctx context.Context, g *engine.Graph, w *Writer, held *engine.Sorted) (*engine.Sorted, error) {
	if len(w.Definition.SelfReferences) == 0 {
		return held, nil
	}
	links := &referenceGraph{definition: w.Definition, owners: map[uint64]int{}}
	add := func(chunk []Change) error { return links.addChunk(ctx, w, chunk) }
	if err := NewChunker(held.Rows(), add).Run(ctx); err != nil {
		return nil, err
	}

	ranks := links.ranks()
	next := 0
	byRank := func(dst []byte, _ batcher.Row) []byte {
		next++
		return binary.BigEndian.AppendUint64(dst, uint64(ranks[next-1]))
	}
	ordered := g.Collect("order by reference", func(*batcher.Schema) engine.KeyFunc { return byRank })
	return ordered, held.Rows().Each(ctx, "rank", ordered.Add)
}

// referenceGraph is which of some changes refer to which. It keeps a few words for each, and none of their values.
type referenceGraph struct {
	definition *sink.Definition
	isDelete   []bool
	// owners maps the hash of a key that can be referred to, to the change whose row has it.
	owners     map[uint64]int
	references []reference
	scratch    []byte
}

type reference struct {
	change int
	key    uint64
}

func (g *referenceGraph) addChunk(ctx context.Context, w *Writer, chunk []Change) error {
	if chunk[0].Op != sink.Delete {
		for _, c := range chunk {
			g.add(c.Values, false)
		}
		return nil
	}
	stored, locked, err := w.Lock(ctx, chunk)
	if err != nil {
		return err
	}
	defer locked.Release()
	for _, row := range stored {
		g.add(row, true)
	}
	return nil
}

// add takes the next change's row, which is nil if it has gone.
func (g *referenceGraph) add(row batcher.Row, isDelete bool) {
	change := len(g.isDelete)
	g.isDelete = append(g.isDelete, isDelete)
	if row == nil {
		return
	}
	for number, foreignKey := range g.definition.SelfReferences {
		if key, isWhole := g.hash(row, foreignKey.To, number); isWhole {
			g.owners[key] = change
		}
		if key, isWhole := g.hash(row, foreignKey.From, number); isWhole {
			g.references = append(g.references, reference{change: change, key: key})
		}
	}
}

// hash hashes a row's values on one side of the foreign key that has this number.
func (g *referenceGraph) hash(row batcher.Row, positions []int, number int) (key uint64, isWhole bool) {
	g.scratch = g.scratch[:0]
	for _, position := range positions {
		v := row.Value(position)
		if v.Missing() {
			return 0, false
		}
		g.scratch = rowkey.AppendPart(g.scratch, g.definition.Columns[position].Type, v)
	}
	return xxh3.HashSeed(g.scratch, uint64(number)), true
}

// ranks returns each change's place in the new order. Those that refer to each other in a ring come last.
func (g *referenceGraph) ranks() []int {
	var rules []precedence
	for _, r := range g.references {
		parent, isHeld := g.owners[r.key]
		if !isHeld || parent == r.change || g.isDelete[parent] != g.isDelete[r.change] {
			continue
		}
		rule := precedence{first: parent, then: r.change}
		if g.isDelete[parent] {
			rule = precedence{first: r.change, then: parent}
		}
		rules = append(rules, rule)
	}

	n := len(g.isDelete)
	ranks := make([]int, n)
	for i := range ranks {
		ranks[i] = n + i
	}
	for rank, change := range topological(n, rules) {
		ranks[change] = rank
	}
	return ranks
}
