package kafka

import (
	"encoding/json"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
)

// keyPart is a column, or a path into the JSON that one holds.
type keyPart struct {
	place columns.Place
	path  []string
}

func locate(schema *batcher.Schema, name string) keyPart {
	if place := columns.Locate(schema, name); place != nil {
		return keyPart{place: place}
	}
	steps := strings.Split(name, ".")
	return keyPart{columns.Locate(schema, steps[0]), steps[1:]}
}

func (p keyPart) appendText(dst []byte, row batcher.Row) []byte {
	if len(p.path) == 0 {
		return p.place.Value(row).AppendText(dst)
	}
	value := json.RawMessage(p.place.Value(row).AppendText(nil))
	for _, step := range p.path {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // what is no object has none
		value = members[step]
	}
	var text string
	if json.Unmarshal(value, &text) == nil { // which null is too
		return append(dst, text...)
	}
	return append(dst, value...)
}

// keyOf is nil for a row that has none, which spreads such rows over the partitions.
func keyOf(row batcher.Row, parts []keyPart) (key []byte) {
	for i, part := range parts {
		if i > 0 {
			key = append(key, '\t')
		}
		key = part.appendText(key, row)
	}
	return key
}
