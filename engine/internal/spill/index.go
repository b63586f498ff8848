package spill

import (
	"bytes"
	"math/bits"
	"sort"
	"sync/atomic"
)

// Index finds groups by key in a sorter that is finished and in memory, and
// remembers which were found. It is safe for concurrent use.
type Index struct {
	sorter *Sorter
	parts  [Partitions]directory
}

// directory maps the bits of a rank that follow the partition's to a position.
type directory struct {
	shift  uint
	starts []uint32
	found  []atomic.Uint64 // a bit for each entry, set at the start of a group
}

func (d *directory) bucket(rank uint64) uint64 { return rank << 8 >> d.shift }

// HasTies reports whether more than n rows in memory share the first 8 bytes of their keys.
func (s *Sorter) HasTies(n int) bool {
	for _, entries := range s.sorted {
		for i := n; i < len(entries); i++ {
			if entries[i].rank == entries[i-n].rank {
				return true
			}
		}
	}
	return false
}

// NewIndex builds an index over s.
func (s *Sorter) NewIndex(parallel Parallel) (*Index, error) {
	x := &Index{sorter: s}
	return x, parallel(Partitions, func(p int) error {
		entries, d := s.sorted[p], &x.parts[p]
		width := bits.Len(uint(len(entries) / 2))
		d.shift = uint(64 - width)
		d.starts = make([]uint32, 1<<width+1)
		d.found = make([]atomic.Uint64, len(entries)/64+1)
		for _, e := range entries {
			d.starts[d.bucket(e.rank)+1]++
		}
		for i := range 1 << width {
			d.starts[i+1] += d.starts[i]
		}
		return nil
	})
}

// Match calls visit for each piece of the group that has each key, or once
// with a group of no rows where there is none.
func (x *Index) Match(keys *Keys, visit func(i int, g *Group) error) error {
	var (
		g         Group
		positions [prefetchCount]int
		likely    [prefetchCount]entry
	)
	lines := x.sorter.cacheLines()
	for first := 0; first < len(keys.Ends); first += prefetchCount {
		count := min(prefetchCount, len(keys.Ends)-first)
		hits := 0
		for i := range count {
			r := rank(keys.At(first + i))
			entries := x.sorter.sorted[partitionOf(r)]
			positions[i] = x.seek(r)
			if positions[i] < len(entries) {
				likely[hits] = entries[positions[i]]
				hits++
			}
		}
		x.sorter.arena.prefetch(likely[:hits], lines)
		for i := range count {
			if err := x.match(&g, keys.At(first+i), positions[i], first+i, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// seek returns the position of the first entry whose rank is not below r.
func (x *Index) seek(r uint64) int {
	entries := x.sorter.sorted[partitionOf(r)]
	d := &x.parts[partitionOf(r)]
	low := int(d.starts[d.bucket(r)])
	high := int(d.starts[d.bucket(r)+1])
	for low < high {
		if middle := (low + high) / 2; entries[middle].rank < r {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// match visits the group of key i, given the position that seek found for its rank.
func (x *Index) match(g *Group, key []byte, at, i int, visit func(int, *Group) error) error {
	r := rank(key)
	entries := x.sorter.sorted[partitionOf(r)]
	compare := func(at int) int {
		if at == len(entries) || entries[at].rank != r {
			return 1
		}
		return bytes.Compare(x.sorter.arena.record(entries[at]).key(), key)
	}

	order := compare(at)
	if order < 0 {
		at += sort.Search(len(entries)-at, func(n int) bool { return compare(at+n) >= 0 })
		order = compare(at)
	}
	if order != 0 {
		*g = Group{Key: key, Rows: g.Rows[:0]}
		return visit(i, g)
	}
	x.parts[partitionOf(r)].found[at/64].Or(1 << (at % 64))
	return x.pieces(g, entries, at, func() error { return visit(i, g) })
}

// pieces fills g with each piece in turn of the group that starts at entries[at], and calls visit.
func (x *Index) pieces(g *Group, entries []entry, at int, visit func() error) error {
	for more := true; more; more = g.More {
		at = x.sorter.piece(g, entries, at)
		if err := visit(); err != nil {
			return err
		}
	}
	return nil
}

// Unmatched calls visit for each piece of each group in r that Match never found.
func (x *Index) Unmatched(r Range, visit func(g *Group) error) error {
	var g Group
	for p := r.From; p < r.To; p++ {
		entries, at := x.sorter.sorted[p], 0
		if r.end > 0 {
			entries, at = entries[:r.end], r.start
		}
		for ; at < len(entries); at = x.sorter.groupEnd(entries, at, len(entries)) {
			if x.parts[p].found[at/64].Load()&(1<<(at%64)) != 0 {
				continue
			}
			if err := x.pieces(&g, entries, at, func() error { return visit(&g) }); err != nil {
				return err
			}
		}
	}
	return nil
}
