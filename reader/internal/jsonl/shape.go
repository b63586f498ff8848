package jsonl

import (
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
)

// shape is a record that has been parsed, with holes where its values were. The records of a file
// mostly come from one program, so one that matches between the holes needs no key looked at.
type shape struct {
	holes []hole
	tail  string
	width int
}

type hole struct {
	lead  string // what comes before the value
	slot  int    // or -1 if the value is not wanted
	depth int
}

// maxShapes bounds what it costs to try them on a record that fits none.
const maxShapes = 4

// learn keeps the shape of the record that addRow has just taken, whose own members are these.
func (p *Parser) learn(raw []byte, members []member, width int) {
	if len(p.shapes) == maxShapes {
		return
	}
	s, at, usable := shape{width: width}, 0, true
	var add func(members []member, prefix string, depth int)
	add = func(members []member, prefix string, depth int) {
		for _, m := range members {
			name, start, end := prefix+string(p.text(raw, m.key)), m.value.start, m.value.end
			slot, known := p.fields[name]
			if !known || !p.kept[slot] || prefix != "" && !slices.Contains(p.Paths, name) {
				slot = -1
			}
			if slices.ContainsFunc(p.Paths, func(path string) bool { return strings.HasPrefix(path, name+".") }) {
				// Another record may have an object here, and so the path. One that is also wanted whole has no hole.
				if usable = usable && slot < 0 && m.value.kind == batcher.JSON && raw[start] == '{'; usable {
					inner := scanner{text: raw, at: start}
					add(inner.object(nil, depth+1, true), name+".", depth+1)
				}
				continue
			}
			if m.value.kind == batcher.Text {
				start, end = start-1, end+1
			}
			usable = usable && (slot < 0 || !slices.ContainsFunc(s.holes, func(h hole) bool { return h.slot == slot }))
			s.holes, at = append(s.holes, hole{string(raw[at:start]), slot, depth}), end
		}
	}
	if add(members, "", 1); usable {
		s.tail = string(raw[at:])
		p.shapes = append(p.shapes, s)
	}
}

// match adds the record as a row if it has the shape.
func (p *Parser) match(out *batcher.Batch, s *shape, line int64, raw []byte) bool {
	out.Begin(line, raw, s.width)
	at := 0
	for i := range s.holes {
		h := &s.holes[i]
		start := at + len(h.lead)
		if start >= len(raw) || string(raw[at:start]) != h.lead {
			out.Abandon()
			return false
		}
		t, end := plainValue(raw, start)
		if end == 0 {
			scan := scanner{text: raw, at: start}
			if t = scan.value(h.depth); scan.err != nil {
				out.Abandon()
				return false
			}
			end = scan.at
		}
		if at = end; h.slot >= 0 {
			p.set(out, h.slot, raw, t)
		}
	}
	if string(raw[at:]) != s.tail {
		out.Abandon()
		return false
	}
	out.End()
	return true
}

// plainValue is scanner.value for a string with no escape or a natural number. For anything else, end is 0.
func plainValue(raw []byte, start int) (_ token, end int) {
	switch c := raw[start]; {
	case c == '"':
		if end = skipPlain(raw, start+1); end < len(raw) && raw[end] == '"' {
			return token{kind: batcher.Text, start: start + 1, end: end}, end + 1
		}
	case c-'1' <= 8:
		if end = skipDigits(raw, start+1); end < len(raw) && (raw[end] == ',' || raw[end] == '}') {
			return token{kind: batcher.Number, start: start, end: end}, end
		}
	}
	return token{}, 0
}
