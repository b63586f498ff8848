package jsonl

import (
	"encoding/binary"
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
	// A lead of up to 16 bytes is also here, as two words and their masks.
	words, masks [2]uint64
}

func newHole(lead []byte, slot, depth int) hole {
	h := hole{lead: string(lead), slot: slot, depth: depth}
	for i, c := range lead[:min(len(lead), 16)] {
		h.words[i/8] |= uint64(c) << (i % 8 * 8)
		h.masks[i/8] |= 0xff << (i % 8 * 8)
	}
	return h
}

func (h *hole) leads(text []byte) bool {
	if len(text) < 16 || len(h.lead) > 16 {
		return string(text[:len(h.lead)]) == h.lead
	}
	return binary.LittleEndian.Uint64(text)&h.masks[0] == h.words[0] && binary.LittleEndian.Uint64(text[8:])&h.masks[1] == h.words[1]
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
			s.holes, at = append(s.holes, newHole(raw[at:start], slot, depth)), end
		}
	}
	if add(members, "", 1); usable {
		s.tail = string(raw[at:])
		p.shapes = append(p.shapes, s)
	}
}

// match adds the record as a row if it has the shape. This is the inner loop of reading
// JSON, so the commonest values are passed over here, and not by a call of the scanner.
func (p *Parser) match(out *batcher.Batch, s *shape, line int64, raw []byte) bool {
	out.Begin(line, raw, s.width)
	// Words may be read past the record's end, where its buffer goes on. What was found there does not count.
	text, at := raw[:cap(raw)], 0
	for i := range s.holes {
		h := &s.holes[i]
		start := at + len(h.lead)
		if start >= len(raw) || !h.leads(text[at:]) {
			out.Abandon()
			return false
		}
		switch c := raw[start]; {
		case c == '"':
			if at = skipPlain(text, start+1); at < len(raw) && raw[at] == '"' {
				if at++; h.slot >= 0 {
					out.Span(h.slot, batcher.Text, start+1, at-1)
				}
				continue
			}
		case c-'1' <= 8:
			if at = skipDigits(text, start+1); at < len(raw) && (raw[at] == ',' || raw[at] == '}') {
				if h.slot >= 0 {
					out.Span(h.slot, batcher.Number, start, at)
				}
				continue
			}
		}
		scan := scanner{text: raw, at: start}
		t := scan.value(h.depth)
		if scan.err != nil {
			out.Abandon()
			return false
		}
		if at = scan.at; h.slot >= 0 {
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
