package batcher

import (
	"slices"
	"sync"
)

// Batch is a group of rows that one task works on. Whoever holds it owns it.
type Batch struct {
	Schema *Schema
	Rows   []Row
	// Payload, if set, holds records that are not among Rows. The batch owns it.
	Payload Payload
	// Encoded holds the rows in a database's own format, once a stage has made that.
	Encoded []byte

	buf       []byte // backs the rows that were built here
	rowStart  int    // where the row being built starts in buf
	dataStart int    // where that row's data starts in buf
	rejects   *Batch
}

// Payload is records that a stage holds in a form of its own, where rows would cost too much.
// Stages that do not know the form must not be given the batch.
type Payload interface {
	// Len returns the number of records.
	Len() int
	// Release is called once, when the payload's batch is released.
	Release()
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

// Release returns the batch to the pool. Its rows and payload must not be used again.
func (b *Batch) Release() {
	if b.Payload != nil {
		b.Payload.Release()
		b.Payload = nil
	}
	if cap(b.buf) > maxPooled || cap(b.Encoded) > maxPooled {
		return
	}
	clear(b.Rows)
	*b = Batch{Rows: b.Rows[:0], Encoded: b.Encoded[:0], buf: b.buf[:0]}
	pool.Put(b)
}

// Len returns the number of records, in Rows and in any Payload.
func (b *Batch) Len() int {
	if b.Payload != nil {
		return len(b.Rows) + b.Payload.Len()
	}
	return len(b.Rows)
}

// Size returns the bytes taken by the rows that were built in or copied to b.
func (b *Batch) Size() int { return len(b.buf) }

// Grow makes room for n more bytes of rows.
func (b *Batch) Grow(n int) { b.buf = slices.Grow(b.buf, n) }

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
