package lookup

import (
	"errors"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// key is the values that a row is looked up by.
type key struct {
	// text is the same for all keys that mean the same.
	text   string
	values batcher.Row
}

// keyReader finds the value for one row after another. Each task has its own.
type keyReader struct {
	stage      *Stage
	places     []columns.Place
	converters []types.Converter

	// These are of the latest row. Given has its values as the file spelt them.
	given, converted []batcher.Value
	text, scratch    []byte
}

func (s *Stage) newKeyReader(schema *batcher.Schema, l layout) *keyReader {
	r := &keyReader{
		stage:     s,
		places:    l.places,
		given:     make([]batcher.Value, len(l.places)),
		converted: make([]batcher.Value, len(l.places)),
	}
	spelling := s.pipe.Numbers(schema).Spelling
	spelling.Dates = s.pipe.Rules.Dates
	for _, position := range s.index.by {
		converter := types.Converter{Column: s.index.definition.Columns[position], Spelling: spelling, Declared: true}
		r.converters = append(r.converters, converter)
	}
	return r
}

// find returns a row's value, and reports false if only the database can tell.
func (r *keyReader) find(row batcher.Row) (batcher.Value, bool) {
	filled := 0
	for i, place := range r.places {
		r.given[i] = types.Trimmed(place.Value(row))
		if types.IsRefusal(r.given[i]) {
			return r.given[i], true
		}
		if r.hasValue(r.given[i]) {
			filled++
		}
	}
	if filled == 0 { // An empty cell stays one, and a field that the record omits stays absent.
		return emptyLike(r.given[0]), true
	}
	if filled < len(r.places) {
		return r.unmatched(errors.New("a part of it is empty")), true
	}
	if err := r.convert(); err != nil {
		return r.unmatched(err), true
	}

	x := r.stage.index
	found, isKnown := x.known[string(r.text)]
	switch {
	case isKnown && found.matches == 1:
		return found.value, true
	case isKnown && found.matches > 1:
		return types.Refusal(fmt.Sprintf("table %s has several rows with %s", x.table.Name(), r.describe())), true
	case isKnown || x.isFinal():
		return r.unmatched(found.refusal), true
	default:
		return batcher.Value{}, false
	}
}

func (r *keyReader) hasValue(v batcher.Value) bool {
	return r.stage.pipe.Rules.HasValue(v) && (v.Kind >= batcher.Integer || v.Len() > 0)
}

func emptyLike(v batcher.Value) batcher.Value {
	if v.Kind == batcher.Absent || v.Kind == batcher.Cell && v.Len() == 0 {
		return v
	}
	return batcher.Value{Kind: batcher.Null}
}

func (r *keyReader) convert() error {
	r.text = r.text[:0]
	r.scratch = r.scratch[:0]
	for i := range r.converters {
		converter := &r.converters[i]
		v, err := converter.Convert(r.given[i], &r.scratch)
		if err != nil {
			return fmt.Errorf("%q %w", types.Excerpt(r.given[i]), err)
		}
		r.converted[i] = v
		r.text = rowkey.AppendPart(r.text, converter.Column.Type, v)
	}
	return nil
}

// key returns a copy of the latest row's.
func (r *keyReader) key() key {
	values := new(batcher.Batch)
	values.Add(0, nil, r.converted...)
	return key{text: string(r.text), values: values.Rows[0]}
}

// unmatched returns the value for a row that has no match. Why, which may be nil, says why none could be added.
func (r *keyReader) unmatched(why error) batcher.Value {
	s := r.stage
	if s.settings.Unmatched == config.UnmatchedNull {
		s.emptied.Add(1)
		return batcher.Value{Kind: batcher.Null}
	}
	reason := fmt.Sprintf("table %s has no row with %s", s.index.table.Name(), r.describe())
	if s.Creates() && why != nil {
		return types.Refusal(fmt.Sprintf("%s, and cannot be given one: %v", reason, why))
	}
	return types.Refusal(reason + " (see --unmatched)")
}

func (r *keyReader) describe() string {
	var parts []string
	for i, converter := range r.converters {
		parts = append(parts, fmt.Sprintf("%s %q", converter.Column.Name, types.Excerpt(r.given[i])))
	}
	return strings.Join(parts, " and ")
}
