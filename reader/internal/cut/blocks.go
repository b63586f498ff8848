package cut

import "bytes"

// Blocks cuts plain text into spans of many lines, with their ends. It only
// counts the lines, and leaves the finding of each to the workers.
type Blocks struct {
	limit    int // the most bytes in a line
	maxLines int
	// size is the most bytes in a block of several lines. It shrinks whenever that turns out to be too many lines.
	size int
	line int64
}

// NewBlocks returns a cutter for blocks of at most maxLines lines, and of at most size bytes unless one line is longer.
// No line may have more than limit bytes, and the first has the given number.
func NewBlocks(size, maxLines, limit int, line int64) *Blocks {
	return &Blocks{limit: limit, maxLines: maxLines, size: size, line: line}
}

// Line implements Cutter.
func (b *Blocks) Line() int64 { return b.line }

// Cut implements Cutter.
func (b *Blocks) Cut(spans []Span, buf []byte, atEOF bool) ([]Span, int, error) {
	if !atEOF { // A final CR may be half of a CRLF.
		buf = bytes.TrimSuffix(buf, []byte("\r"))
	}
	start := 0
	for start < len(buf) {
		rest := buf[start:]
		last := b.lastLineEnd(rest)
		if last > b.limit {
			return spans, start, ErrTooLong
		}
		if last == len(rest) && !atEOF {
			break
		}
		length := last + LineEnd(rest[last:])
		lines := max(CountLines(rest[:length]), 1)
		if lines > int64(b.maxLines) {
			b.size = length / 2
			continue
		}
		spans = append(spans, Span{Start: start, End: start + length, Line: b.line})
		b.line += lines
		start += length
	}
	return spans, start, nil
}

// lastLineEnd returns where the last line of the block at the start of text ends, or the text's length.
func (b *Blocks) lastLineEnd(text []byte) int {
	if end := bytes.LastIndexAny(text[:min(b.size, b.limit, len(text))], "\r\n"); end >= 0 {
		return end
	}
	if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
		return end
	}
	return len(text)
}
