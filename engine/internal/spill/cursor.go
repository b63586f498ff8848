package spill

import (
	"bytes"

	"github.com/loader/loader/batcher"
)

// Group is the rows that share a key, in line order. A large group comes in
// pieces, with More set on all but the last.
type Group struct {
	Key  []byte
	Rows []batcher.Row
	More bool
}

// A piece of a group is at most this many rows, and on disk about this many bytes.
const (
	pieceRows  = 1024
	pieceBytes = 256 << 10
)

// Range is a stretch of a finished sorter that holds whole groups.
type Range struct {
	From, To   int // partitions
	start, end int // positions, if the range is part of one partition in memory
}

// Ranges cuts the sorter into ranges of about size bytes. A partition on disk is never cut.
func (s *Sorter) Ranges(size int) []Range {
	var ranges []Range
	from, gathered := 0, 0
	endRange := func(to int) {
		if gathered > 0 {
			ranges = append(ranges, Range{From: from, To: to})
		}
		from, gathered = to, 0
	}

	rows := max(size/s.recordSize(), 1)
	for p, entries := range s.sorted {
		if len(entries) > rows {
			endRange(p)
			for start := 0; start < len(entries); {
				last := min(start+rows, len(entries)) - 1
				end := s.groupEnd(entries, last, len(entries))
				ranges = append(ranges, Range{From: p, To: p + 1, start: start, end: end})
				start = end
			}
			from = p + 1
			continue
		}

		gathered += len(entries) * s.recordSize()
		for _, r := range s.runs {
			gathered += int(r.bounds[p+1] - r.bounds[p])
		}
		if gathered >= size {
			endRange(p + 1)
		}
	}
	endRange(Partitions)
	return ranges
}

// groupEnd returns the position after the last entry, short of limit, with the key of entries[i].
func (s *Sorter) groupEnd(entries []entry, i, limit int) int {
	end := i + 1
	for end < limit && entries[end].rank == entries[i].rank &&
		bytes.Equal(s.arena.record(entries[end]).key(), s.arena.record(entries[i]).key()) {
		end++
	}
	return end
}

// piece fills g with the piece of a group that starts at entries[i], and returns where it ends.
func (s *Sorter) piece(g *Group, entries []entry, i int) int {
	end := s.groupEnd(entries, i, min(i+pieceRows+1, len(entries)))
	g.More = end > i+pieceRows
	if g.More {
		end--
	}

	g.Key = s.arena.record(entries[i]).key()
	g.Rows = g.Rows[:0]
	for _, e := range entries[i:end] {
		g.Rows = append(g.Rows, s.arena.record(e).row())
	}
	return end
}

// Cursor reads a range group by group.
type Cursor struct {
	// Group is valid until the next call of Next.
	Group Group

	sorter *Sorter
	err    error

	// These fields read a sorter that is in memory.
	rest           Range // the partitions that follow entries
	entries        []entry
	at, prefetched int // positions in entries

	// These read one that is on disk.
	merger *merger
	buf    []byte // holds the records of Group
}

// Open returns a cursor before the range's first group. It must be closed.
func (s *Sorter) Open(r Range) *Cursor {
	c := &Cursor{sorter: s, rest: r}
	if s.Spilled() {
		c.merger, c.err = s.openMerger(s.runs, r.From, r.To)
	} else if r.end > 0 {
		c.entries = s.sorted[r.From][r.start:r.end]
		c.rest = Range{}
	}
	return c
}

// Next moves to the next group or piece. It returns false at the end or on an error.
func (c *Cursor) Next() bool {
	if c.sorter.Spilled() {
		return c.err == nil && c.nextOnDisk()
	}
	for c.at == len(c.entries) {
		if c.rest.From == c.rest.To {
			return false
		}
		c.entries = c.sorter.sorted[c.rest.From]
		c.at, c.prefetched = 0, 0
		c.rest.From++
	}
	if c.at >= c.prefetched {
		c.prefetched = min(c.at+prefetchCount, len(c.entries))
		c.sorter.arena.prefetch(c.entries[c.at:c.prefetched], c.sorter.cacheLines())
	}
	c.at = c.sorter.piece(&c.Group, c.entries, c.at)
	return true
}

func (c *Cursor) nextOnDisk() bool {
	g := &c.Group
	g.Rows = g.Rows[:0]
	g.More = false
	c.buf = c.buf[:0]

	for r := c.merger.head(); r != nil; r = c.merger.head() {
		if len(g.Rows) > 0 && !bytes.Equal(r.key(), g.Key) {
			break
		}
		if len(g.Rows) == pieceRows || len(c.buf) >= pieceBytes {
			g.More = true
			break
		}

		c.buf = append(c.buf, r...) // the merger will overwrite its own copy
		r = c.buf[len(c.buf)-len(r):]
		g.Key = r.key()
		g.Rows = append(g.Rows, r.row())
		if err := c.merger.advance(); err != nil {
			c.err = err
			return false
		}
	}
	return len(g.Rows) > 0
}

// Err returns the error that ended the cursor, if any.
func (c *Cursor) Err() error { return c.err }

// Close frees the cursor's buffers.
func (c *Cursor) Close() {
	if c.merger != nil {
		c.merger.close()
	}
}

// Walk visits a range's records one by one, with none of the copying that groups need.
func (s *Sorter) Walk(r Range, visit func(key, row []byte) error) error {
	c := s.Open(r)
	defer c.Close()
	if !s.Spilled() {
		for c.Next() {
			for _, row := range c.Group.Rows {
				if err := visit(c.Group.Key, row); err != nil {
					return err
				}
			}
		}
		return nil
	}

	if c.err != nil {
		return c.err
	}
	for head := c.merger.head(); head != nil; head = c.merger.head() {
		if err := visit(head.key(), head.row()); err != nil {
			return err
		}
		if err := c.merger.advance(); err != nil {
			return err
		}
	}
	return nil
}
