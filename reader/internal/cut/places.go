package cut

import (
	"bytes"
	"math/bits"
	"slices"
)

// Places is a bitmap of where one character is in a text. Cells are short, so one pass
// that marks them all costs less than a call of IndexByte for each.
type Places struct{ words []uint64 }

// Mark finds char in text.
func (p *Places) Mark(text []byte, char byte) {
	p.words = slices.Grow(p.words[:0], len(text)/64+1)[:len(text)/64+1]
	done := markBlocks(p.words, text, char)
	clear(p.words[done/64:])
	for i := bytes.IndexByte(text[done:], char); i >= 0; i = bytes.IndexByte(text[done:], char) {
		p.words[(done+i)/64] |= 1 << ((done + i) % 64)
		done += i + 1
	}
}

// From returns the first place from start up to end, or end. Neither may be past the text's end.
func (p *Places) From(start, end int) int {
	word := p.words[uint(start)/64] >> (uint(start) % 64)
	for word == 0 {
		start = (start | 63) + 1
		if start >= end {
			return end
		}
		word = p.words[uint(start)/64]
	}
	return min(start+bits.TrailingZeros64(word), end)
}

// finder finds successive places of one byte. It remembers its answer, so a
// byte that is rare costs one search for the whole buffer.
type finder struct {
	places       Places
	buf          []byte
	char         byte
	next         int // the first place at or after searchedFrom
	searchedFrom int
}

func (f *finder) reset(buf []byte, char byte) {
	f.buf = buf
	f.char = char
	f.next = len(buf)
	f.searchedFrom = 0
	if char != 0 && bytes.IndexByte(buf, char) >= 0 {
		f.places.Mark(buf, char)
		f.next = -1
	}
}

// from returns the first place at or after start, or the buffer's length.
// Start must not go back without a rewind.
func (f *finder) from(start int) int {
	if f.next < start {
		f.next = f.places.From(start, len(f.buf))
		f.searchedFrom = start
	}
	return f.next
}

// rewind lets the next start be as early as at.
func (f *finder) rewind(at int) {
	if at < f.searchedFrom {
		if i := bytes.IndexByte(f.buf[at:f.searchedFrom], f.char); i >= 0 {
			f.next = at + i
		}
		f.searchedFrom = at
	}
}
