package cut

import "bytes"

// Blocks cuts plain text into spans of many lines, with their ends. It only
// counts the lines, and leaves the finding of each to the workers.
type Blocks struct {
	limit, lines int
	line         int64
	size         int // that has so far held no more than lines
}

// NewBlocks returns a cutter for blocks of at most size bytes, unless one line is longer, and of at most so many lines.
func NewBlocks(size, lines, limit int, line int64) *Blocks {
	return &Blocks{limit: limit, lines: lines, line: line, size: size}
}

// Line implements Cutter.
func (b *Blocks) Line() int64 { return b.line }

// Cut implements Cutter.
func (b *Blocks) Cut(spans []Span, buf []byte, atEOF bool) ([]Span, int, error) {
	if !atEOF { // a final CR may be half of a CRLF
		buf = bytes.TrimSuffix(buf, []byte("\r"))
	}
	start := 0
	for start < len(buf) {
		rest := buf[start:]
		last := bytes.LastIndexAny(rest[:min(b.size, b.limit, len(rest))], "\r\n")
		if last < 0 {
			if last = bytes.IndexAny(rest, "\r\n"); last < 0 {
				last = len(rest)
			}
		}
		if last > b.limit {
			return spans, start, ErrTooLong
		}
		if last == len(rest) && !atEOF {
			break
		}
		length := last + LineEnd(rest[last:])
		lines := max(CountLines(rest[:length]), 1)
		if lines > int64(b.lines) {
			b.size = length / 2
			continue
		}
		spans = append(spans, Span{Start: start, End: start + length, Line: b.line})
		b.line, start = b.line+lines, start+length
	}
	return spans, start, nil
}
