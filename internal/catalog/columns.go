package catalog

import (
	"encoding/json"

	"github.com/loader/loader/batcher"
)

// ImageColumns are the columns of a run's row images. Only their names and types, and which are hidden, are stored.
type ImageColumns []batcher.Column

type storedColumn struct {
	Name   string       `json:"name"`
	Type   batcher.Type `json:"type"`
	Hidden bool         `json:"hidden,omitempty"`
}

// MarshalJSON implements json.Marshaler.
func (c ImageColumns) MarshalJSON() ([]byte, error) {
	stored := make([]storedColumn, len(c))
	for i, column := range c {
		stored[i] = storedColumn{Name: column.Name, Type: column.Type, Hidden: column.Hidden}
	}
	return json.Marshal(stored)
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *ImageColumns) UnmarshalJSON(text []byte) error {
	var stored []storedColumn
	if err := json.Unmarshal(text, &stored); err != nil {
		return err
	}
	*c = make(ImageColumns, len(stored))
	for i, column := range stored {
		(*c)[i] = batcher.Column{Name: column.Name, Type: column.Type, Hidden: column.Hidden}
	}
	return nil
}
