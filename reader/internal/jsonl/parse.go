// Package jsonl turns JSON objects into rows, with a value for each top-level
// key. Numbers and nested values keep their spelling.
package jsonl

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
)

// Parser turns the records of one batch into rows, and builds the batch's schema.
type Parser struct {
	// Paths are dotted paths into nested objects, each of which becomes a field of that name.
	Paths []string
	// MaxKeys limits the number of different keys.
	MaxKeys int
	// Keep, if set, says which keys' values are wanted. The others are checked, and named in the schema, but Absent.
	Keep func(key string) bool
	// Lenient makes a reject of a record that is blank or passes a limit.
	Lenient bool

	schema  *batcher.Schema
	fields  map[string]int
	members []member
	slots   []int  // the field of each member, which is also the guess for the next record
	lastRow []int  // by field, the number of the last record that had it
	kept    []bool // by field
	shapes  []shape
	row     int
	scratch []byte
}

// ErrTooManyKeys is returned when records have more than MaxKeys different keys.
var ErrTooManyKeys = errors.New("has too many different keys")

// Parse adds the records to out as rows or rejects, and their keys to its schema.
// It returns how many were blank and skipped. An error comes with its line.
func (p *Parser) Parse(out *batcher.Batch, text []byte, spans []cut.Span) (blank int, line int64, err error) {
	p.schema, p.fields = out.Schema, map[string]int{}
records:
	for _, span := range spans {
		raw := text[span.Start:span.End]
		for i := range p.shapes {
			if p.match(out, &p.shapes[i], span.Line, raw) {
				continue records
			}
		}
		s := scanner{text: raw}
		s.word("\ufeff") // files that were joined end to end each keep their mark
		if s.peek(); s.at == len(raw) && !p.Lenient {
			blank++
			continue
		}
		err := p.scanRecord(&s)
		if err == nil {
			err = p.addRow(out, span.Line, raw)
		}
		if !p.Lenient && (errors.Is(err, errTooDeep) || errors.Is(err, ErrTooManyKeys)) {
			return blank, span.Line, err
		}
		if err != nil {
			out.Reject(span.Line, raw, err.Error())
		}
	}
	return blank, 0, nil
}

func (p *Parser) scanRecord(s *scanner) error {
	if s.peek() != '{' {
		if s.value(0); s.err == nil {
			return errors.New("is not a JSON object")
		}
		return s.err
	}
	p.members = s.object(p.members[:0], 1, true)
	if s.peek(); s.at < len(s.text) {
		s.fail("the end of the line")
	}
	return s.err
}

func (p *Parser) addRow(out *batcher.Batch, line int64, raw []byte) error {
	known, width := len(p.schema.Names), 0
	p.row++
	guesses := p.slots
	p.slots = p.slots[:0]
	for i, m := range p.members {
		key := p.text(raw, m.key)
		var slot int
		if i < len(guesses) && guesses[i] < known && p.schema.Names[guesses[i]] == string(key) {
			slot = guesses[i]
		} else {
			slot = p.field(key, line)
		}
		if p.lastRow[slot] == p.row {
			p.forgetFrom(known)
			return fmt.Errorf("has the key %q twice", key)
		}
		if len(p.schema.Names) > p.MaxKeys {
			p.forgetFrom(known)
			return ErrTooManyKeys
		}
		if p.lastRow[slot], p.slots = p.row, append(p.slots, slot); p.kept[slot] {
			width = max(width, slot+1)
		}
	}
	own := p.members
	for _, path := range p.Paths {
		if slot, ok := p.fields[path]; ok && p.lastRow[slot] == p.row {
			continue // a key with a dot in it
		}
		if value, ok := p.descend(raw, own, path); ok {
			slot := p.field([]byte(path), line)
			p.members, p.slots, width = append(p.members, member{value: value}), append(p.slots, slot), max(width, slot+1)
		}
	}

	out.Begin(line, raw, width)
	for i, m := range p.members {
		if p.kept[p.slots[i]] {
			p.set(out, p.slots[i], raw, m.value)
		}
	}
	out.End()
	if p.row <= 4*maxShapes { // or else records with no usable shape would each pay for a try
		p.learn(raw, own, width)
	}
	return nil
}

func (p *Parser) set(out *batcher.Batch, slot int, raw []byte, v token) {
	switch {
	case v.escapes:
		out.Set(slot, batcher.DataValue(batcher.Text, p.text(raw, v)))
	case v.kind == batcher.Boolean:
		out.Set(slot, batcher.BooleanValue(raw[v.start] == 't'))
	case v.kind == batcher.Null:
		out.Span(slot, v.kind, 0, 0)
	default:
		out.Span(slot, v.kind, v.start, v.end)
	}
}

// text returns a string's text, valid until the next call.
func (p *Parser) text(raw []byte, t token) []byte {
	if !t.escapes {
		return raw[t.start:t.end]
	}
	p.scratch = unescape(p.scratch[:0], raw[t.start:t.end])
	return p.scratch
}

func (p *Parser) field(key []byte, line int64) int {
	slot, ok := p.fields[string(key)]
	if !ok {
		slot = len(p.schema.Names)
		p.schema.Names, p.schema.Since = append(p.schema.Names, string(key)), append(p.schema.Since, line)
		p.fields[p.schema.Names[slot]], p.lastRow = slot, append(p.lastRow, 0)
		p.kept = append(p.kept[:slot], p.Keep == nil || p.Keep(p.schema.Names[slot]) || slices.Contains(p.Paths, p.schema.Names[slot]))
	}
	return slot
}

// forgetFrom drops the fields that a rejected record brought.
func (p *Parser) forgetFrom(known int) {
	for _, name := range p.schema.Names[known:] {
		delete(p.fields, name)
	}
	p.schema.Names, p.schema.Since, p.lastRow = p.schema.Names[:known], p.schema.Since[:known], p.lastRow[:known]
}

// descend follows a dotted path from an object's members.
func (p *Parser) descend(raw []byte, members []member, path string) (token, bool) {
	name, rest, deeper := strings.Cut(path, ".")
	i := slices.IndexFunc(members, func(m member) bool { return string(p.text(raw, m.key)) == name })
	if i < 0 {
		return token{}, false
	}
	value := members[i].value
	if !deeper {
		return value, true
	}
	if value.kind != batcher.JSON || !bytes.HasPrefix(raw[value.start:], []byte("{")) {
		return token{}, false
	}
	s := scanner{text: raw, at: value.start}
	return p.descend(raw, s.object(nil, 1, true), rest)
}
