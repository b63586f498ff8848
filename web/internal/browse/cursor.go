package browse

import (
	"encoding/base64"
	"encoding/json"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
)

// cursor is a place among some rows: that of the row with these values, or else an offset.
type cursor struct {
	Values []value `json:"v,omitempty"`
	Back   bool    `json:"b,omitempty"`
	Offset int64   `json:"o,omitempty"`
}

// value keeps its kind, since a database may compare by it.
type value struct {
	Kind batcher.Kind `json:"k"`
	Bits uint64       `json:"n,omitempty"`
	Data []byte       `json:"d,omitempty"`
}

var errBadCursor = fault.Usage("the cursor or id is not one that was given for this table and order")

func cursorAt(row batcher.Row, positions []int, back bool) string {
	c := cursor{Back: back}
	for _, position := range positions {
		v := row.Value(position)
		c.Values = append(c.Values, value{v.Kind, v.Bits, v.Data()})
	}
	return c.String()
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // it has only numbers and bytes
	return base64.RawURLEncoding.EncodeToString(text)
}

func parseCursor(text string) (c cursor, err error) {
	decoded, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || json.Unmarshal(decoded, &c) != nil || c.Offset < 0 {
		return c, errBadCursor
	}
	for _, v := range c.Values {
		if v.Kind > batcher.Boolean {
			return c, errBadCursor
		}
	}
	return c, nil
}

func (c cursor) values() (values []batcher.Value) {
	for _, v := range c.Values {
		if v.Kind >= batcher.Integer {
			values = append(values, batcher.Value{Kind: v.Kind, Bits: v.Bits})
		} else {
			values = append(values, batcher.DataValue(v.Kind, v.Data))
		}
	}
	return values
}
