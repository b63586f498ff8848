// Package csv splits the records that package cut has found into cells, and detects dialects.
package csv

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
)

// Parser turns the records of one file into rows. It is safe for concurrent use.
type Parser struct {
	cut.Syntax
	Width  int
	Header []byte // the header as written, or nil
}

// marks lets Parse do what field does, in the commonest dialects, with no search for each cell.
type marks struct{ delimiters, quotes cut.Places }

var marksPool = sync.Pool{New: func() any { return new(marks) }}

// Parse adds the records to out as rows or rejects, and returns how many were blank and skipped.
func (p *Parser) Parse(out *batcher.Batch, text []byte, spans []cut.Span) (blank int) {
	var scratch []byte
	marks := marksPool.Get().(*marks)
	defer marksPool.Put(marks)
	plain := p.Escape == 0 && !p.Padded && p.Quote != 0
	if plain {
		marks.delimiters.Mark(text, p.Delimiter)
		marks.quotes.Mark(text, p.Quote)
	}
	for _, span := range spans {
		raw := text[span.Start:span.End]
		if span.Broken {
			out.Reject(span.Line, raw, p.brokenQuote())
			continue
		}
		out.Begin(span.Line, raw, p.Width)
		count, filled := 0, false
		for at := 0; at <= len(raw); count++ {
			var start, end, next int
			var escapes bool
			switch {
			case !plain:
				start, end, next, escapes = field(&p.Syntax, raw, at)
			case at == len(raw) || raw[at] != p.Quote:
				start, end = at, marks.delimiters.From(span.Start+at, span.End)-span.Start
				next = end + 1
			default:
				start, end = at+1, marks.quotes.From(span.Start+at+1, span.End)-span.Start
				for ; end+1 < len(raw) && raw[end+1] == p.Quote; escapes = true {
					end = marks.quotes.From(span.Start+end+2, span.End) - span.Start
				}
				next = end + 2
			}
			at = next
			filled = filled || !isBlank(raw[start:end])
			switch {
			case count >= p.Width:
			case escapes:
				scratch = unescape(&p.Syntax, scratch[:0], raw[start:end], next-end > 1)
				out.Set(count, batcher.DataValue(batcher.Cell, scratch))
			default:
				out.Span(count, batcher.Cell, start, end)
			}
		}
		if filled && count == p.Width && !p.isHeader(raw) {
			out.End()
			continue
		}
		out.Abandon()
		switch {
		case !filled:
			blank++
		case count != p.Width:
			if lines := p.swallowed(raw, span.Line); lines != nil {
				blank += p.Parse(out, raw, lines)
			} else {
				out.Reject(span.Line, raw, p.wrongWidth(count))
			}
		default:
			out.Reject(span.Line, raw, "repeats the header")
		}
	}
	return blank
}

// swallowed looks at a record of the wrong width. If each of its lines is a row,
// then a stray quote has met an inch mark: it returns the lines, the first as broken.
func (p *Parser) swallowed(raw []byte, line int64) []cut.Span {
	lines, _, _ := cut.NewDelimited(cut.Syntax{}, len(raw), line).Cut(nil, raw, true)
	if len(lines) < 2 || len(lines)+p.Width < 5 { // two lines of two cells can also be one row of three
		return nil
	}
	for i, span := range lines {
		text := raw[span.Start:span.End]
		if i == 0 && bytes.Count(text, []byte{p.Delimiter}) >= p.Width-1 {
			continue
		}
		alone, _, _ := cut.NewDelimited(p.Syntax, len(text), 0).Cut(nil, text, true)
		if len(alone) > 0 && alone[0].Broken {
			return nil
		}
		if cells, _ := Split(p.Syntax, text); i == 0 || len(cells) != p.Width && len(text) > 0 {
			return nil
		}
	}
	lines[0].Broken = true
	return lines
}

// isHeader spots files that were joined end to end, each with its byte-order
// mark. In a single column, a value may well equal its name.
func (p *Parser) isHeader(raw []byte) bool {
	return p.Width > 1 && bytes.Equal(bytes.TrimPrefix(raw, []byte("\ufeff")), p.Header)
}

func (p *Parser) brokenQuote() string {
	return fmt.Sprintf("a field opens with %c but does not end with one (see --quote and --escape)", p.Quote)
}

func (p *Parser) wrongWidth(count int) string {
	cells, against := "cells", "the header has"
	if count == 1 {
		cells = "cell"
	}
	if p.Header == nil {
		against = "the first row has"
	}
	return fmt.Sprintf("has %d %s, but %s %d", count, cells, against, p.Width)
}

func isBlank(cell []byte) bool {
	for _, c := range cell {
		if c != ' ' && c != '\t' {
			return false
		}
	}
	return true
}

// field finds the cell that starts at raw[at] in a record that is not broken.
// It returns the cell's text without its quotes, and where the next cell starts,
// which after the last is past the record's end.
func field(s *cut.Syntax, raw []byte, at int) (start, end, next int, escapes bool) {
	for s.Padded && at > 0 && at < len(raw) && raw[at] == ' ' {
		at++
	}
	quoted := at < len(raw) && raw[at] == s.Quote && s.Quote != 0
	start, closer := at, s.Delimiter
	if quoted {
		start, closer = at+1, s.Quote
	}
	for end = start; ; end++ {
		i := bytes.IndexByte(raw[end:], closer)
		if i < 0 {
			end = len(raw)
			break
		}
		end += i
		if s.Escaped(raw, end) {
			continue
		}
		if !quoted || end+1 == len(raw) || raw[end+1] != closer {
			break
		}
		escapes = true
		end++
	}
	escapes = escapes || s.Escape != 0 && bytes.IndexByte(raw[start:end], s.Escape) >= 0
	if quoted {
		return start, end, end + 2, escapes
	}
	return start, end, end + 1, escapes
}

// unescape appends a cell's text to dst. An escape character before anything
// but itself, a quote, a delimiter or a line end is kept, as in C:\temp.
func unescape(s *cut.Syntax, dst, cell []byte, quoted bool) []byte {
	for s.Escape == 0 {
		i := bytes.IndexByte(cell, s.Quote)
		if i < 0 {
			return append(dst, cell...)
		}
		dst, cell = append(dst, cell[:i+1]...), cell[i+2:]
	}
	for i := 0; i < len(cell); i++ {
		if i+1 < len(cell) {
			c, next := cell[i], cell[i+1]
			special := next == s.Escape || next == s.Quote && next != 0 || next == s.Delimiter || next == '\n' || next == '\r'
			if c == s.Escape && special || quoted && c == s.Quote {
				i++
			}
		}
		dst = append(dst, cell[i])
	}
	return dst
}

// Split returns the cells of a record that is not broken, and how many were quoted.
func Split(s cut.Syntax, raw []byte) (cells []string, quoted int) {
	for at := 0; at <= len(raw); {
		start, end, next, escapes := field(&s, raw, at)
		cell := raw[start:end]
		if escapes {
			cell = unescape(&s, nil, cell, next-end > 1)
		}
		if next-end > 1 {
			quoted++
		}
		cells, at = append(cells, string(cell)), next
	}
	return cells, quoted
}

// Filled returns the number of cells that are not blank.
func Filled(cells []string) (n int) {
	for _, cell := range cells {
		if !isBlank([]byte(cell)) {
			n++
		}
	}
	return n
}
