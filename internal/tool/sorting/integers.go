package sorting

import (
	"context"
	"math"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
)

// Lines that are plain integers are sorted as bare numbers: equal ones are spelt alike, so their order does not
// matter. From the first batch that has anything else, every line is a record. The numbers then become records too,
// which come before their equals, as their lines did.

// emptyLine stands for an empty line among integers. It sorts first, and no integer of 18 digits equals it.
const emptyLine = math.MinInt64

// integers is the payload of a batch whose lines are all plain integers or empty.
type integers struct {
	values []int64
}

var integersPool = sync.Pool{New: func() any { return new(integers) }}

func newIntegers() *integers { return integersPool.Get().(*integers) }

func (p *integers) Len() int { return len(p.values) }

func (p *integers) Release() {
	p.values = p.values[:0]
	integersPool.Put(p)
}

// integersOf returns nil for a batch of rows.
func integersOf(b *batcher.Batch) []int64 {
	if payload, ok := b.Payload.(*integers); ok {
		return payload.values
	}
	return nil
}

// takesIntegers reports whether the key is the whole line, read as a number.
func (s *sorter) takesIntegers() bool {
	if s.job.Format != config.Lines || len(s.job.Null) > 0 {
		return false
	}
	by := s.keys.Columns
	return len(by) == 0 && s.job.Numeric || len(by) == 1 && by[0].Numeric
}

// parseBlock returns a block of lines as integers, or nil if they have to be rows.
func (s *sorter) parseBlock(block []byte) batcher.Payload {
	if s.useRecords.Load() {
		return nil
	}
	payload := newIntegers()
	var ok bool
	payload.values, ok = parseIntegers(payload.values, block)
	if !ok {
		payload.Release()
		return nil
	}
	return payload
}

// admit must see the batches in order. It turns integers that come too late back into rows.
func (s *sorter) admit(b *batcher.Batch) {
	firstLine := s.linesSeen + 1
	s.linesSeen += int64(b.Len())
	if len(b.Rows) > 0 || !s.numbers.Admit(len(integersOf(b))) {
		s.useRecords.Store(true)
	}
	if s.useRecords.Load() {
		integersToRows(b, firstLine, 1)
	}
}

// integersToRows replaces a batch's integers, if it has any, with rows whose lines are step apart.
func integersToRows(b *batcher.Batch, firstLine, step int64) {
	if b.Payload == nil {
		return
	}
	var text []byte
	for i, n := range integersOf(b) {
		text = appendInteger(text[:0], n)
		b.Add(firstLine+step*int64(i), text, batcher.DataValue(batcher.Text, text))
	}
	b.Payload.Release()
	b.Payload = nil
}

// invertIfDescending turns a descending order into the rising one that the engine sorts in, and back.
func (s *sorter) invertIfDescending(values []int64) {
	if s.keys.Columns[0].Descending {
		for i, n := range values {
			values[i] = ^n
		}
	}
}

// sortedIntegers returns the numbers in the job's order, as batches of integers.
func (s *sorter) sortedIntegers(name string) engine.Stream {
	return s.numbers.Stream(name, s.job.Unique, func(sorted []int64) *batcher.Batch {
		payload := newIntegers()
		payload.values = append(payload.values, sorted...)
		s.invertIfDescending(payload.values)

		b := batcher.New(s.firstSchema)
		b.Payload = payload
		return b
	})
}

// moveNumbersToRecords puts them all on line 0, so that each comes before the equal records that were read after it.
func (s *sorter) moveNumbersToRecords(ctx context.Context) error {
	return s.sortedIntegers("read back").Map("sort", func(b *batcher.Batch) (*batcher.Batch, error) {
		integersToRows(b, 0, 0)
		return s.add(b)
	}).Run(ctx)
}

func (s *sorter) encodeIntegers(b *batcher.Batch) (*batcher.Batch, error) {
	b.Encoded = formatIntegers(b.Encoded, integersOf(b), s.lineEnd)
	return b, nil
}
