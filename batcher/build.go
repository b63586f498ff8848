package batcher

import "slices"

// Copy adds a copy of row.
func (b *Batch) Copy(row Row) {
	b.rowStart = len(b.buf)
	b.buf = append(b.buf, row...)
	b.End()
}

// Add adds a row, copying raw and the values.
func (b *Batch) Add(line int64, raw []byte, values ...Value) {
	b.Begin(line, raw, len(values))
	buf := b.buf
	slots := b.rowStart + headerSize
	data := b.dataStart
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
	added := slotSize * (width - row.Width())
	slotsEnd := headerSize + slotSize*row.Width()
	b.rowStart = len(b.buf)
	b.dataStart = len(b.buf) + slotsEnd + added
	if added == 0 {
		b.buf = append(b.buf, row...)
		return
	}

	b.buf = append(b.buf, row[:slotsEnd]...)
	b.buf = append(b.buf, make([]byte, added)...)
	b.buf = append(b.buf, row[slotsEnd:]...)
	be.PutUint16(b.buf[b.rowStart+widthAt:], uint16(width))
}

// beginLike starts a row with another's order, line and data, and none of its values.
func (b *Batch) beginLike(row Row, width int) Row {
	b.Begin(row.Line(), row.data(), width)
	started := b.buf[b.rowStart:]
	copy(started, row[:widthAt])
	copy(started[rawLengthAt:headerSize], row[rawLengthAt:])
	return started
}

// Begin starts a row of Absent values. Span and Set fill it, and End or Abandon finishes it.
func (b *Batch) Begin(line int64, raw []byte, width int) {
	b.rowStart = len(b.buf)
	b.dataStart = b.rowStart + headerSize + slotSize*width
	b.buf = slices.Grow(b.buf, b.dataStart-b.rowStart+len(raw))[:b.dataStart+len(raw)]

	row := b.buf[b.rowStart:]
	be.PutUint64(row, uint64(line)<<widthBits|uint64(width))
	le.PutUint64(row[lineAt:], uint64(line))
	le.PutUint32(row[rawLengthAt:], uint32(len(raw)))
	clear(b.buf[b.rowStart+headerSize : b.dataStart])
	copy(b.buf[b.dataStart:], raw)
}

// Span makes value i of the open row the bytes raw[start:end].
func (b *Batch) Span(i int, kind Kind, start, end int) {
	le.PutUint64(b.buf[b.rowStart+headerSize+slotSize*i:], packSlot(kind, start, end-start))
}

// Set makes value i of the open row a copy of v.
func (b *Batch) Set(i int, v Value) {
	start := len(b.buf) - b.dataStart
	b.buf = v.appendPacked(b.buf)
	b.Span(i, v.Kind, start, len(b.buf)-b.dataStart)
}

// Share is Set for a value that may be a part of the raw that the open row began with. Such a value is not copied.
func (b *Batch) Share(i int, v Value, raw []byte) {
	if start, ok := v.offsetIn(raw); ok {
		b.Span(i, v.Kind, start, start+v.Len())
	} else {
		b.Set(i, v)
	}
}

// appendPacked appends the value as a row's data holds it.
func (v Value) appendPacked(dst []byte) []byte {
	if v.Kind >= Integer {
		return le.AppendUint64(dst, v.Bits)
	}
	return append(dst, v.Data()...)
}

// End adds the open row to Rows.
func (b *Batch) End() { b.Rows = append(b.Rows, b.buf[b.rowStart:len(b.buf):len(b.buf)]) }

// Abandon drops the open row.
func (b *Batch) Abandon() { b.buf = b.buf[:b.rowStart] }

// Fill lets write pack rows straight into at least room spare bytes of the
// batch's buffer, each behind its length in 4 little-endian bytes. Write returns
// how many bytes it used.
func (b *Batch) Fill(room int, write func(spare []byte) int) {
	b.Grow(room)
	at := len(b.buf)
	used := write(b.buf[at : at+room])
	b.buf = b.buf[:at+used]

	for at < len(b.buf) {
		end := at + 4 + int(le.Uint32(b.buf[at:]))
		b.Rows = append(b.Rows, b.buf[at+4:end:end])
		at = end
	}
}
