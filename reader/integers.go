package reader

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/digits"
)

// EmptyLine stands for an empty line among a batch's Numbers.
const EmptyLine = math.MinInt64

// Integers is Parse for plain lines that are each empty, or an integer of at most 18 digits in its
// shortest spelling. The batch has Numbers and no rows. For anything else it returns nil, and leaves the chunk alone.
func Integers(chunk Chunk) *batcher.Batch {
	c := chunk.(*textChunk)
	if c.from.file.Format != Lines || len(c.spans) == 0 {
		return nil
	}
	var ok bool
	out := batcher.New(c.from.schema)
	if out.Numbers, ok = appendIntegers(out.Numbers, c.text[c.spans[0].Start:c.spans[0].End]); !ok {
		out.Release()
		return nil
	}
	c.release()
	return out
}

var tens = [8]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}

// reach is how far a line may be read.
const reach = 32

func appendIntegers(numbers []int64, text []byte) (_ []int64, ok bool) {
	numbers, used := appendLines(numbers, text, len(text)-reach)
	if used < 0 {
		return numbers, false
	}
	numbers, used = appendLines(numbers, slices.Concat(text[used:], bytes.Repeat([]byte("\n"), reach)), len(text)-used)
	return numbers, used >= 0
}

// appendLines reads the lines that start before limit, and returns where it got to, or -1.
// It has no branch on a number's sign or last digits, which could not be predicted.
func appendLines(numbers []int64, text []byte, limit int) (_ []int64, at int) {
	for at < limit {
		line, sign := (*[reach]byte)(text[at:]), 0
		if line[0] == '-' {
			sign = 1
		}
		value, end := uint64(0), sign
		word := binary.LittleEndian.Uint64(line[end:]) ^ digits.Zeros
		for digits.Others(word) == 0 {
			if value, end = value*1e8+digits.Eight(word), end+8; end > 17 {
				return numbers, -1
			}
			word = binary.LittleEndian.Uint64(line[end:]) ^ digits.Zeros
		}
		count := bits.TrailingZeros64(digits.Others(word)) / 8 & 7
		value, end = value*tens[count]+digits.Eight(word<<8<<((56-8*count)&63)), end+count
		n := int64(value) ^ -int64(sign) + int64(sign)
		if line[sign] == '0' && end > 1 || end-sign > 18 {
			return numbers, -1
		}
		if end == sign {
			n, end = EmptyLine, 0
		}
		if line[end] != '\n' {
			if end++; line[end-1] != '\r' || line[end] != '\n' {
				return numbers, -1
			}
		}
		numbers, at = append(numbers, n), at+end+1
	}
	return numbers, at
}
