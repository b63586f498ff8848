package csv

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
)

// parser turns the records of one file into rows. It is safe for concurrent use.
type parser struct {
	syntax cut.Syntax
	width  int
	header []byte // the header as written, or nil
}

// workspace is what one call of parse works with.
type workspace struct {
	// In the commonest dialects, the text's delimiters and quotes are marked in one pass, so no cell needs a search.
	marked             bool
	delimiters, quotes cut.Places

	unescaped []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

func newWorkspace(syntax *cut.Syntax, text []byte) *workspace {
	w := workspaces.Get().(*workspace)
	w.marked = syntax.Escape == 0 && !syntax.Padded && syntax.Quote != 0
	if w.marked {
		w.delimiters.Mark(text, syntax.Delimiter)
		w.quotes.Mark(text, syntax.Quote)
	}
	return w
}

func (w *workspace) release() {
	w.unescaped = nil // It may be as large as the largest cell.
	workspaces.Put(w)
}

// parse adds the records to out as rows or rejects, and returns how many were blank and skipped.
func (p *parser) parse(out *batcher.Batch, text []byte, spans []cut.Span) (blank int) {
	w := newWorkspace(&p.syntax, text)
	defer w.release()

	for _, span := range spans {
		raw := text[span.Start:span.End]
		if span.Broken {
			out.Reject(span.Line, raw, p.brokenQuote())
			continue
		}
		out.Begin(span.Line, raw, p.width)
		count, filled := p.setCells(out, w, raw, span.Start)
		if filled && count == p.width && !p.isHeader(raw) {
			out.End()
			continue
		}

		out.Abandon()
		switch {
		case !filled:
			blank++
		case count == p.width:
			out.Reject(span.Line, raw, "repeats the header")
		default:
			if lines := p.swallowedRows(raw, span.Line); lines != nil {
				blank += p.parse(out, raw, lines)
			} else {
				out.Reject(span.Line, raw, p.wrongWidth(count))
			}
		}
	}
	return blank
}

// setCells fills the open row from a record that starts at offset in the marked text. It returns the number of cells,
// and whether any is not blank. This is the inner loop of reading CSV, so with marks it does the work of findCell.
func (p *parser) setCells(out *batcher.Batch, w *workspace, raw []byte, offset int) (count int, filled bool) {
	limit := offset + len(raw)
	for at := 0; at <= len(raw); count++ {
		var start, end, next int
		var escapes bool
		switch {
		case !w.marked:
			start, end, next, escapes = findCell(&p.syntax, raw, at)
		case at == len(raw) || raw[at] != p.syntax.Quote:
			start = at
			end = w.delimiters.From(offset+at, limit) - offset
			next = end + 1
		default:
			start = at + 1
			end = w.quotes.From(offset+start, limit) - offset
			for end+1 < len(raw) && raw[end+1] == p.syntax.Quote {
				escapes = true
				end = w.quotes.From(offset+end+2, limit) - offset
			}
			next = end + 2
		}
		at = next
		filled = filled || !isBlank(raw[start:end])

		if count >= p.width {
			continue
		}
		if escapes {
			w.unescaped = unescape(&p.syntax, w.unescaped[:0], raw[start:end], isQuoted(end, next))
			out.Set(count, batcher.DataValue(batcher.Cell, w.unescaped))
		} else {
			out.Span(count, batcher.Cell, start, end)
		}
	}
	return count, filled
}

// maxSwallowed bounds the memory that the places of one record's lines take. A record with more is a single reject.
const maxSwallowed = 1 << 20

// swallowedRows looks at a record of the wrong width. If each of its lines is a row, then a stray quote has met an
// inch mark further down: it returns the lines, the first as broken. Otherwise it returns nil.
func (p *parser) swallowedRows(raw []byte, line int64) []cut.Span {
	if cut.CountLines(raw) > maxSwallowed {
		return nil
	}
	lines := cut.All(nil, cut.Syntax{}, raw, line)
	if len(lines) < 2 || len(lines)+p.width < 5 { // Two lines of two cells can also be one row of three.
		return nil
	}
	first := raw[lines[0].Start:lines[0].End]
	if bytes.Count(first, []byte{p.syntax.Delimiter}) < p.width-1 {
		return nil
	}
	for _, span := range lines[1:] {
		if text := raw[span.Start:span.End]; len(text) > 0 && !p.isRow(text) {
			return nil
		}
	}
	lines[0].Broken = true
	return lines
}

// isRow reports whether a line that is not empty would be a row by itself.
func (p *parser) isRow(line []byte) bool {
	if records := cut.All(nil, p.syntax, line, 0); len(records) > 0 && records[0].Broken {
		return false
	}
	return countCells(&p.syntax, line, p.width+1) == p.width
}

// isHeader spots files that were joined end to end, each with its byte-order mark.
// In a single column, a value may well equal its name.
func (p *parser) isHeader(raw []byte) bool {
	return p.width > 1 && bytes.Equal(bytes.TrimPrefix(raw, []byte("\ufeff")), p.header)
}

func (p *parser) brokenQuote() string {
	return fmt.Sprintf("a field opens with %c but does not end with one (see --quote and --escape)", p.syntax.Quote)
}

func (p *parser) wrongWidth(count int) string {
	cells, against := "cells", "the header has"
	if count == 1 {
		cells = "cell"
	}
	if p.header == nil {
		against = "the first row has"
	}
	return fmt.Sprintf("has %d %s, but %s %d", count, cells, against, p.width)
}
