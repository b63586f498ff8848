package batcher

import (
	"slices"
	"sync"
)

// Schema names the values of a batch's rows. It never changes once a batch has it.
type Schema struct {
	Names []string
	// Types has a type for each name, if the format has typed columns, and is nil if not. The type "" is to be inferred.
	Types []Type
	// Since is the line on which each name first appears in the batch or its header.
	Since []int64
	// File is the position of the rows' file among those being read, or AnyFile.
	File int
	// Open is set if the file's later batches may bring more names, as in JSON.
	Open bool
}

// TypeOf returns the type that the format gave a column, or "".
func (s *Schema) TypeOf(position int) Type {
	if position >= len(s.Types) {
		return ""
	}
	return s.Types[position]
}

// AnyFile is the File of a batch in which a stage has mixed the files' rows.
const AnyFile = -1

// Source returns File, or 0 where that is AnyFile: mixed rows are accounted to the first.
func (s *Schema) Source() int { return max(s.File, 0) }

// Batch is a group of rows that one task works on. Whoever holds it owns it.
type Batch struct {
	Schema *Schema
	Rows   []Row
	// Numbers stand in for Rows where each is a bare integer, and its line is of no use.
	Numbers []int64
	// Encoded holds the rows in a database's own format, once a stage has made that.
	Encoded []byte

	buf     []byte // backs the rows that were built here
	open    int    // where the row being built starts in buf
	data    int    // and where its data starts
	rejects *Batch
}

// maxPooled keeps one giant record from pinning its buffer for good.
const maxPooled = 8 << 20

var pool = sync.Pool{New: func() any { return new(Batch) }}

// New returns an empty batch from the pool.
func New(schema *Schema) *Batch {
	b := pool.Get().(*Batch)
	b.Schema = schema
	return b
}

// Release returns the batch to the pool. Its rows must not be used again.
func (b *Batch) Release() {
	if cap(b.buf) > maxPooled || cap(b.Encoded) > maxPooled {
		return
	}
	clear(b.Rows)
	*b = Batch{Rows: b.Rows[:0], Numbers: b.Numbers[:0], Encoded: b.Encoded[:0], buf: b.buf[:0]}
	pool.Put(b)
}

// Len returns the number of rows or numbers.
func (b *Batch) Len() int { return len(b.Rows) + len(b.Numbers) }

// Size returns the bytes taken by the rows that were built in or copied to b.
func (b *Batch) Size() int { return len(b.buf) }

// Grow makes room for n more bytes of rows.
func (b *Batch) Grow(n int) { b.buf = slices.Grow(b.buf, n) }

// Copy adds a copy of row.
func (b *Batch) Copy(row Row) {
	b.open = len(b.buf)
	b.buf = append(b.buf, row...)
	b.End()
}

// Add adds a row, copying raw and the values.
func (b *Batch) Add(line int64, raw []byte, values ...Value) {
	b.Begin(line, raw, len(values))
	buf, slots, data := b.buf, b.open+headerSize, b.data
	for i, v := range values {
		start := len(buf)
		buf = v.appendPacked(buf)
		le.PutUint64(buf[slots+slotSize*i:], packSlot(v.Kind, start-data, len(buf)-start))
	}
	b.buf = buf
	b.End()
}

// AddSome adds a row of the values that another has at these positions.
func (b *Batch) AddSome(line int64, row Row, positions []int) {
	b.Begin(line, nil, len(positions))
	for i, position := range positions {
		b.Set(i, row.Value(position))
	}
	b.End()
}

// AddMoved adds a copy of row with this many values, in which value i has moved
// to to[i], or is dropped if that is negative. If two values that are not Absent
// move to one place, it adds nothing and returns that place; otherwise -1.
func (b *Batch) AddMoved(row Row, width int, to []int) (clash int) {
	moved := b.beginLike(row, width)
	for i, place := range to[:min(len(to), row.Width())] {
		slot := le.Uint64(row[headerSize+slotSize*i:])
		if place < 0 || slot == 0 {
			continue
		}
		if le.Uint64(moved[headerSize+slotSize*place:]) != 0 {
			b.Abandon()
			return place
		}
		le.PutUint64(moved[headerSize+slotSize*place:], slot)
	}
	b.End()
	return -1
}

// BeginCopy starts a copy of row that has this many values, no fewer than its own.
func (b *Batch) BeginCopy(row Row, width int) {
	added, slotsEnd := slotSize*(width-row.Width()), headerSize+slotSize*row.Width()
	b.open, b.data = len(b.buf), len(b.buf)+slotsEnd+added
	if added == 0 {
		b.buf = append(b.buf, row...)
		return
	}
	b.buf = append(append(append(b.buf, row[:slotsEnd]...), make([]byte, added)...), row[slotsEnd:]...)
	be.PutUint16(b.buf[b.open+6:], uint16(width))
}

// beginLike starts a row with another's order, line and data, and none of its values.
func (b *Batch) beginLike(row Row, width int) Row {
	b.Begin(row.Line(), row.data(), width)
	started := b.buf[b.open:]
	copy(started, row[:6])
	copy(started[16:headerSize], row[16:])
	return started
}

// Begin starts a row of Absent values. Span and Set fill it, and End or Abandon finishes it.
func (b *Batch) Begin(line int64, raw []byte, width int) {
	b.open = len(b.buf)
	b.data = b.open + headerSize + slotSize*width
	b.buf = slices.Grow(b.buf, b.data-b.open+len(raw))[:b.data+len(raw)]
	row := b.buf[b.open:]
	be.PutUint64(row, uint64(line)<<16|uint64(width))
	le.PutUint64(row[8:], uint64(line))
	le.PutUint32(row[16:], uint32(len(raw)))
	clear(b.buf[b.open+headerSize : b.data])
	copy(b.buf[b.data:], raw)
}

// Span makes value i of the open row the bytes raw[start:end].
func (b *Batch) Span(i int, kind Kind, start, end int) {
	le.PutUint64(b.buf[b.open+headerSize+slotSize*i:], packSlot(kind, start, end-start))
}

// Set makes value i of the open row a copy of v.
func (b *Batch) Set(i int, v Value) {
	start := len(b.buf) - b.data
	b.buf = v.appendPacked(b.buf)
	b.Span(i, v.Kind, start, len(b.buf)-b.data)
}

func (v Value) appendPacked(dst []byte) []byte {
	if v.Kind >= Integer {
		return le.AppendUint64(dst, v.Bits)
	}
	return append(dst, v.Data()...)
}

// End adds the open row to Rows.
func (b *Batch) End() { b.Rows = append(b.Rows, b.buf[b.open:len(b.buf):len(b.buf)]) }

// Abandon drops the open row.
func (b *Batch) Abandon() { b.buf = b.buf[:b.open] }

// Fill lets write pack rows straight into at least room spare bytes of the
// batch's buffer, each behind its length in 4 little-endian bytes. It returns
// how many bytes it used.
func (b *Batch) Fill(room int, write func(spare []byte) int) {
	b.Grow(room)
	at := len(b.buf)
	b.buf = b.buf[:at+write(b.buf[at:at+room])]
	for at < len(b.buf) {
		end := at + 4 + int(le.Uint32(b.buf[at:]))
		b.Rows = append(b.Rows, b.buf[at+4:end:end])
		at = end
	}
}

// Reject sets a record aside as bad. It does not touch Rows.
func (b *Batch) Reject(line int64, raw []byte, reason string) {
	if b.rejects == nil {
		b.rejects = New(nil)
	}
	b.rejects.Add(line, raw, TextValue(reason))
}

// Rejected returns the number of records set aside and not yet taken.
func (b *Batch) Rejected() int {
	if b.rejects == nil {
		return 0
	}
	return len(b.rejects.Rows)
}

// TakeRejects hands over the records set aside, as rows whose one value is the
// reason. It returns nil if there are none.
func (b *Batch) TakeRejects() *Batch {
	rejects := b.rejects
	b.rejects = nil
	return rejects
}
