package sorting

import (
	"context"
	"slices"
	"strconv"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/reader"
)

// Lines that are plain integers are sorted as bare numbers: equal ones are spelt alike, so their order
// is no matter. From the first batch that has anything else, every line is a record. The numbers
// then become records too, which come before their equals, as their lines did.

// takesIntegers reports whether the key is the whole line, read as a number.
func (s *sorter) takesIntegers() bool {
	by := s.keys.Columns
	return s.Format == config.Lines && len(s.Null) == 0 &&
		(len(by) == 0 && s.Numeric || len(by) == 1 && by[0].Numeric)
}

func (s *sorter) parse(chunk reader.Chunk) (*batcher.Batch, error) {
	if !s.mixed.Load() {
		if b := reader.Integers(chunk); b != nil {
			return b, nil
		}
	}
	return chunk.Parse()
}

// admit sees the batches in order, and turns numbers that come too late back into rows.
func (s *sorter) admit(b *batcher.Batch) (*batcher.Batch, error) {
	first := s.lines + 1
	if s.lines += int64(b.Len()); len(b.Rows) > 0 || !s.numbers.Admit(len(b.Numbers)) {
		s.mixed.Store(true)
	}
	if s.mixed.Load() {
		addRows(b, first, 1)
	}
	return b, nil
}

// addRows turns a batch's numbers into rows, on lines that are step apart.
func addRows(b *batcher.Batch, line, step int64) {
	var text []byte
	for i, n := range b.Numbers {
		text = appendInteger(text[:0], n)
		b.Add(line+step*int64(i), text, batcher.DataValue(batcher.Text, text))
	}
	b.Numbers = b.Numbers[:0]
}

// flip turns a descending order into a rising one, and back.
func (s *sorter) flip(numbers []int64) {
	if s.keys.Columns[0].Descending {
		for i, n := range numbers {
			numbers[i] = ^n
		}
	}
}

// pour moves the numbers to the records.
func (s *sorter) pour(ctx context.Context) error {
	return s.numbers.Stream("read back", s.Unique).Map("sort", func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Schema = s.schema
		s.flip(b.Numbers)
		addRows(b, 0, 0)
		return s.add(b)
	}).Run(ctx)
}

func appendInteger(dst []byte, n int64) []byte {
	if n == reader.EmptyLine {
		return dst
	}
	return strconv.AppendInt(dst, n, 10)
}

const pairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839404142434445464748495051525354555657585960616263646566676869707172737475767778798081828384858687888990919293949596979899"

// encodeNumbers spells all but the last four digits only when they change, which in sorted numbers is seldom.
func (s *sorter) encodeNumbers(b *batcher.Batch) (*batcher.Batch, error) {
	s.flip(b.Numbers)
	var lead [16]byte
	var ending [2]byte
	out, leading, length, endLength := b.Encoded, int64(0), 0, copy(ending[:], s.lineEnd)
	for _, n := range b.Numbers {
		if n/10000 == 0 || n == reader.EmptyLine {
			out = append(appendInteger(out, n), s.lineEnd...)
			continue
		}
		if n/10000 != leading {
			leading = n / 10000
			length = len(strconv.AppendInt(lead[:0], leading, 10))
		}
		out = slices.Grow(out, 32)
		line, rest := (*[32]byte)(out[len(out):cap(out)]), uint32(max(n-leading*10000, leading*10000-n))
		*(*[16]byte)(line[:]) = lead
		tail, high, low := (*[6]byte)(line[length&15:]), rest/100*2, rest%100*2
		tail[0], tail[1], tail[2], tail[3], tail[4], tail[5] = pairs[high], pairs[high+1], pairs[low], pairs[low+1], ending[0], ending[1]
		out = out[:len(out)+length+4+endLength]
	}
	b.Encoded = out
	return b, nil
}
