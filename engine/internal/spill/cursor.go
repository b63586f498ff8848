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
	gather := func(to int) {
		if gathered > 0 {
			ranges = append(ranges, Range{From: from, To: to})
		}
		from, gathered = to, 0
	}
	rows := max(size/s.recordSize(), 1)
	for p, entries := range s.sorted {
		if len(entries) > rows {
			gather(p)
			for start := 0; start < len(entries); {
				end := s.groupEnd(entries, min(start+rows, len(entries))-1, len(entries))
				ranges, start = append(ranges, Range{p, p + 1, start, end}), end
			}
			from = p + 1
			continue
		}
		gathered += len(entries) * s.recordSize()
		for _, r := range s.runs {
			gathered += int(r.bounds[p+1] - r.bounds[p])
		}
		if gathered >= size {
			gather(p + 1)
		}
	}
	gather(Partitions)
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
	if g.More = end > i+pieceRows; g.More {
		end--
	}
	g.Key, g.Rows = s.arena.record(entries[i]).key(), g.Rows[:0]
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

	rest        Range // in memory
	entries     []entry
	at, touched int

	merger *merger // on disk
	buf    []byte
}

// Open returns a cursor before the range's first group. It must be closed.
func (s *Sorter) Open(r Range) *Cursor {
	c := &Cursor{sorter: s, rest: r}
	if s.Spilled() {
		c.merger, c.err = s.openMerger(s.runs, r.From, r.To)
	} else if r.end > 0 {
		c.entries, c.rest = s.sorted[r.From][r.start:r.end], Range{}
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
		c.entries, c.at, c.touched = c.sorter.sorted[c.rest.From], 0, 0
		c.rest.From++
	}
	if c.at >= c.touched {
		c.touched = min(c.at+touchAhead, len(c.entries))
		c.sorter.arena.touch(c.entries[c.at:c.touched], c.sorter.cacheLines())
	}
	c.at = c.sorter.piece(&c.Group, c.entries, c.at)
	return true
}

func (c *Cursor) nextOnDisk() bool {
	g := &c.Group
	g.Rows, g.More, c.buf = g.Rows[:0], false, c.buf[:0]
	for r := c.merger.head(); r != nil; r = c.merger.head() {
		if len(g.Rows) > 0 && !bytes.Equal(r.key(), g.Key) {
			break
		}
		if g.More = len(g.Rows) == pieceRows || len(c.buf) >= pieceBytes; g.More {
			break
		}
		c.buf = append(c.buf, r...)
		r = c.buf[len(c.buf)-len(r):]
		g.Key, g.Rows = r.key(), append(g.Rows, r.row())
		if c.err = c.merger.advance(); c.err != nil {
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
	for c.err == nil && c.merger.head() != nil {
		head := c.merger.head()
		if c.err = visit(head.key(), head.row()); c.err == nil {
			c.err = c.merger.advance()
		}
	}
	return c.err
}
