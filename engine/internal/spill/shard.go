package spill

import (
	"slices"

	"github.com/loader/loader/batcher"
)

// shard is the part of a sorter's memory that one task fills at a time, so
// that adding and spilling need no lock.
type shard struct {
	budget   *Budget
	arena    arena
	tail     int // the first free byte of the last chunk
	held     int // bytes in chunks
	charged  int // bytes charged for the entries that sorting will need
	segments [Partitions][]segment
	file     *runFile
	runs     []run
}

// segment is one batch's records for one partition, behind a list of their
// ranks and offsets. Keeping them together lets a partition be sorted without
// reading its records, and be read from few pages.
type segment struct{ chunk, offset, count uint32 }

const (
	listedSize  = 12 // a rank and an offset
	segmentSize = 12
)

// add copies rows into the shard and reports whether the budget is spent.
func (s *shard) add(keys *Keys, rows []batcher.Row) (over bool) {
	var places [Partitions]struct {
		chunk []byte
		count int
		list  int // where the next rank and offset go
		next  int // where the next record goes; until space is reserved, the size of all the records
	}
	for i, row := range rows {
		key := keys.At(i)
		place := &places[partitionOf(rank(key))]
		place.count++
		place.next += recordHeader + len(key) + len(row)
	}

	charge := entrySize * len(rows)
	for p := range places {
		place := &places[p]
		if place.count == 0 {
			continue
		}
		place.list = s.reserve(listedSize*place.count + place.next)
		place.next = place.list + listedSize*place.count
		place.chunk = s.arena[len(s.arena)-1]
		s.segments[p] = append(s.segments[p], segment{
			chunk:  uint32(len(s.arena) - 1),
			offset: uint32(place.list),
			count:  uint32(place.count),
		})
		charge += segmentSize
	}

	for i, row := range rows {
		key := keys.At(i)
		r := rank(key)
		place := &places[partitionOf(r)]
		le.PutUint64(place.chunk[place.list:], r)
		le.PutUint32(place.chunk[place.list+8:], uint32(place.next))
		place.list += listedSize
		place.next += putRecord(place.chunk[place.next:], key, row)
	}
	s.charged += charge
	return s.budget.charge(charge)
}

// reserve returns the offset of n free bytes in the last chunk.
func (s *shard) reserve(n int) int {
	if len(s.arena) == 0 || s.tail+n > len(s.arena[len(s.arena)-1]) {
		chunk := s.budget.take(n)
		s.arena = append(s.arena, chunk)
		s.tail = 0
		s.held += len(chunk)
	}
	s.tail += n
	return s.tail - n
}

func (s *shard) count(partition int) int {
	n := 0
	for _, seg := range s.segments[partition] {
		n += int(seg.count)
	}
	return n
}

// appendEntries lists a partition's records, numbering the shard's chunks from base.
func (s *shard) appendEntries(entries []entry, partition, base int) []entry {
	entries = slices.Grow(entries, s.count(partition))
	for _, seg := range s.segments[partition] {
		list := s.arena[seg.chunk][seg.offset:][:listedSize*seg.count]
		for ; len(list) >= listedSize; list = list[listedSize:] {
			entries = append(entries, entry{
				rank:   le.Uint64(list),
				chunk:  seg.chunk + uint32(base),
				offset: le.Uint32(list[8:]),
			})
		}
	}
	return entries
}

// spill writes the shard's records as one sorted run and frees their memory.
func (s *shard) spill(o *Options, lines int) error {
	if len(s.arena) == 0 {
		return nil
	}
	if s.file == nil {
		file, err := createRunFile(o)
		if err != nil {
			return err
		}
		s.file = file
	}

	sorter := radix{arena: s.arena}
	var entries []entry
	written, err := s.file.writeRun(func(partition int) error {
		entries = s.appendEntries(entries[:0], partition, 0)
		sorter.sort(entries)
		for some := range slices.Chunk(entries, prefetchCount) {
			s.arena.prefetch(some, lines)
			for _, e := range some {
				s.file.write(s.arena.record(e))
			}
		}
		return nil
	})
	s.runs = append(s.runs, written)
	s.release()
	return err
}

func (s *shard) release() {
	s.budget.release(s.arena)
	s.budget.charge(-s.charged)
	s.arena = nil
	s.held, s.charged = 0, 0
	for p := range s.segments {
		s.segments[p] = s.segments[p][:0]
	}
}
