// Package cut finds where records begin and end, and on which line. This is
// the only part of reading that cannot be done in parallel, so it does no more.
package cut

import "bytes"

// Span is one record in a buffer, without its line end.
type Span struct {
	Start, End int
	Line       int64
	// Broken marks a record whose quote does not close properly. The span is its first line.
	Broken bool
}

// Cutter cuts a text that is fed to it piece by piece.
type Cutter interface {
	// Cut appends the whole records at the start of buf to spans, and returns
	// how many bytes they used. The next call must start with the unused bytes.
	Cut(spans []Span, buf []byte, atEOF bool) (_ []Span, used int, err error)
	// Line returns the line of the first unused byte.
	Line() int64
}

// Error is a fault after which no record can be found.
type Error string

func (e Error) Error() string { return string(e) }

// ErrTooLong is returned for a record that passes the limit.
const ErrTooLong Error = "the record is too long"

// finder finds successive places of one byte. It remembers its answer, so a
// byte that is rare costs one search for the whole buffer.
type finder struct {
	buf          []byte
	char         byte
	next         int // the first place at or after searchedFrom
	searchedFrom int
}

func newFinder(buf []byte, char byte) finder {
	if char == 0 {
		return finder{buf: buf, next: len(buf)}
	}
	return finder{buf: buf, char: char, next: -1}
}

// from returns the first place at or after start, or the buffer's length.
// Start must not go back without a rewind.
func (f *finder) from(start int) int {
	if f.next < start {
		f.search(start)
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

func (f *finder) search(start int) {
	f.searchedFrom = start
	if i := bytes.IndexByte(f.buf[start:], f.char); i >= 0 {
		f.next = start + i
	} else {
		f.next = len(f.buf)
	}
}

// LineEnd returns the length of the line end at the start of buf: 2, 1 or 0.
func LineEnd(buf []byte) int {
	switch {
	case len(buf) == 0:
		return 0
	case buf[0] == '\r' && len(buf) > 1 && buf[1] == '\n':
		return 2
	case buf[0] == '\r' || buf[0] == '\n':
		return 1
	}
	return 0
}

// CountLines returns the number of line ends in buf.
func CountLines(buf []byte) int64 {
	lines := bytes.Count(buf, []byte("\n"))
	if returns := bytes.Count(buf, []byte("\r")); returns > 0 {
		lines += returns - bytes.Count(buf, []byte("\r\n"))
	}
	return int64(lines)
}
