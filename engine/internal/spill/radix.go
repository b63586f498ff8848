package spill

import (
	"math/bits"
	"slices"
)

const (
	insertionLimit = 20 // below this many entries, counting costs more than it saves
	maxRadixBits   = 13 // 32 KiB of counters, which fits the first-level cache
	maxKeyDepth    = 64 // keys that agree for longer than this are compared whole
)

// radix sorts entries by their ranks, most significant bits first. It reads
// records only where ranks tie, because each read is a cache miss.
type radix struct {
	arena  arena
	spare  []entry
	counts []uint32 // a stack of counters, one frame for each level of recursion
}

func (r *radix) sort(entries []entry) {
	r.spare = slices.Grow(r.spare[:0], len(entries))[:len(entries)]
	r.split(entries, 0)
}

// split sorts entries whose ranks hold the key's bytes from depth on.
func (r *radix) split(entries []entry, depth int) {
	if len(entries) <= insertionLimit {
		r.insertion(entries)
		return
	}
	var differing uint64
	for _, e := range entries {
		differing |= e.rank ^ entries[0].rank
	}
	if differing == 0 {
		r.deepen(entries, depth+8)
		return
	}
	width := min(bits.Len(uint(len(entries))), maxRadixBits, bits.Len64(differing))
	shift := uint(bits.Len64(differing) - width)
	mask := uint64(1)<<width - 1

	frame := len(r.counts)
	r.counts = append(r.counts, make([]uint32, 1<<width)...)
	next := r.counts[frame:]
	for _, e := range entries {
		next[e.rank>>shift&mask]++
	}
	var sum, largest uint32
	for i, count := range next {
		next[i] = sum
		sum += count
		largest = max(largest, count)
	}
	for _, e := range entries {
		bucket := e.rank >> shift & mask
		r.spare[next[bucket]] = e
		next[bucket]++
	}
	copy(entries, r.spare)

	if largest <= insertionLimit {
		r.insertion(entries)
	} else {
		var start uint32
		for _, end := range next {
			if end-start > 1 {
				r.split(entries[start:end], depth)
			}
			start = end
		}
	}
	r.counts = r.counts[:frame]
}

// deepen sorts entries that tie so far by the next 8 bytes of their keys.
func (r *radix) deepen(entries []entry, depth int) {
	shared, longer := entries[0].rank, false
	for i, e := range entries {
		key := r.arena.record(e).key()
		longer = longer || len(key) > depth
		entries[i].rank = rank(key[min(depth, len(key)):])
	}
	if longer && depth < maxKeyDepth {
		r.split(entries, depth)
	} else {
		slices.SortFunc(entries, r.compare)
	}
	for i := range entries {
		entries[i].rank = shared
	}
}

func (r *radix) insertion(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0; j-- {
			before := entries[j-1]
			if before.rank < e.rank || before.rank == e.rank && r.compare(before, e) <= 0 {
				break
			}
			entries[j] = before
		}
		entries[j] = e
	}
}

func (r *radix) compare(a, b entry) int { return compareRecords(r.arena.record(a), r.arena.record(b)) }
