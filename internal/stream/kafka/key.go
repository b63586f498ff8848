package kafka

import (
	"encoding/json"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
)

// keyPart is one part of a message's key: a column, or a path into the JSON that one holds.
type keyPart struct {
	place columns.Place
	path  []string
}

// locateKeyPart finds the column of this name, or else takes the name for a column and a path, as in user.id.
func locateKeyPart(schema *batcher.Schema, name string) keyPart {
	if place := columns.Locate(schema, name); place != nil {
		return keyPart{place: place}
	}
	steps := strings.Split(name, ".")
	return keyPart{place: columns.Locate(schema, steps[0]), path: steps[1:]}
}

func (p keyPart) appendText(dst []byte, row batcher.Row) []byte {
	if len(p.path) == 0 {
		return p.place.Value(row).AppendText(dst)
	}
	value := json.RawMessage(p.place.Value(row).AppendText(nil))
	for _, step := range p.path {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(value, &members) // A value that is no object has no members.
		value = members[step]
	}

	// A string loses its quotes, and null adds nothing. Any other value stays as JSON.
	var text string
	if err := json.Unmarshal(value, &text); err == nil {
		return append(dst, text...)
	}
	return append(dst, value...)
}

// keyOf returns nil for a row that has no key, which spreads such rows over the partitions.
func keyOf(row batcher.Row, parts []keyPart) []byte {
	var key []byte
	for i, part := range parts {
		if i > 0 {
			key = append(key, '\t')
		}
		key = part.appendText(key, row)
	}
	return key
}
