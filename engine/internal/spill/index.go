package spill

import (
	"bytes"
	"math/bits"
	"sort"
	"sync/atomic"
)

// Index finds groups by key in a sorter that is finished and in memory. It is safe for concurrent use.
type Index struct {
	// RemembersFound is needed for Unmatched. It is slow, since every core then writes to the same memory.
	RemembersFound bool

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
	var g Group
	var buffer [searchCount]search
	for first := 0; first < len(keys.Ends); first += searchCount {
		searches := buffer[:min(searchCount, len(keys.Ends)-first)]
		for i := range searches {
			searches[i].rank = rank(keys.At(first + i))
		}
		x.seek(searches)
		for i := range searches {
			if err := x.match(&g, keys.At(first+i), int(searches[i].low), first+i, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchCount is how many keys are looked for at once.
const searchCount = 64

// search is the range of a partition's entries in which a rank would be.
type search struct {
	rank      uint64
	low, high uint32
	// first is the rank of the entry at low.
	first uint64
}

// seek moves each search's low to the first entry whose rank is not below its own, and prefetches the records found.
// Each step misses the cache. So it is taken for all the searches, with no branch that waits for it, before the next.
func (x *Index) seek(searches []search) {
	for i := range searches {
		s := &searches[i]
		d := &x.parts[partitionOf(s.rank)]
		s.low = d.starts[d.bucket(s.rank)]
		s.high = d.starts[d.bucket(s.rank)+1]
	}
	for i := range searches {
		s := &searches[i]
		if entries := x.sorter.sorted[partitionOf(s.rank)]; int(s.low) < len(entries) {
			s.first = entries[s.low].rank
		}
	}

	var buffer [searchCount]entry
	likely := buffer[:0]
	for i := range searches {
		s := &searches[i]
		entries := x.sorter.sorted[partitionOf(s.rank)]
		for s.first < s.rank && s.low < s.high {
			if middle := (s.low + s.high) / 2; entries[middle].rank < s.rank {
				s.low = middle + 1
			} else {
				s.high = middle
			}
		}
		if int(s.low) < len(entries) && entries[s.low].rank == s.rank {
			likely = append(likely, entries[s.low])
		}
	}
	x.sorter.arena.prefetch(likely, x.sorter.cacheLines())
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
	if x.RemembersFound {
		x.parts[partitionOf(r)].found[at/64].Or(1 << (at % 64))
	}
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
