package render

import (
	"bytes"
	"encoding/json"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/loader/loader/batcher"
)

type jsonWriter struct {
	out            io.Writer
	array, started bool
}

// objectEncoder keeps the columns' order and every digit of a number, which maps and floats would not.
type objectEncoder struct {
	keys [][]byte
	buf  *bytes.Buffer
	text *json.Encoder
}

// Encode starts each element of an array with a comma, and Write turns the very first into the opening bracket.
func (w *jsonWriter) Encode(b *batcher.Batch) {
	e := objectEncoder{buf: bytes.NewBuffer(b.Encoded)}
	e.setKeys(b.Schema)
	e.buf.Reset()
	for _, row := range b.Rows {
		if w.array {
			e.buf.WriteString(",\n")
		}
		e.object(row)
		if !w.array {
			e.buf.WriteByte('\n')
		}
	}
	b.Encoded = e.buf.Bytes()
}

func (w *jsonWriter) Write(b *batcher.Batch) error {
	if len(b.Encoded) == 0 {
		w.Encode(b)
	}
	if w.array && !w.started && len(b.Encoded) > 0 {
		b.Encoded[0] = '['
		w.started = true
	}
	_, err := w.out.Write(b.Encoded)
	return err
}

// setKeys encodes the key of each column.
func (w *objectEncoder) setKeys(schema *batcher.Schema) {
	w.text = json.NewEncoder(w.buf)
	w.text.SetEscapeHTML(false)
	var used []string
	for _, name := range schema.Names {
		key := uniqueKey(name, used, schema.Names)
		used = append(used, key)

		w.buf.Reset()
		w.quote(key)
		w.buf.WriteByte(':')
		w.keys = append(w.keys, bytes.Clone(w.buf.Bytes()))
	}
}

// uniqueKey numbers a name that is already used, since a parser would keep only one of its values.
// The numbered key is not the name of another column either.
func uniqueKey(name string, used, names []string) string {
	if !slices.Contains(used, name) {
		return name
	}
	for n := 2; ; n++ {
		key := name + "_" + strconv.Itoa(n)
		if !slices.Contains(used, key) && !slices.Contains(names, key) {
			return key
		}
	}
}

func (w *objectEncoder) object(row batcher.Row) {
	w.buf.WriteByte('{')
	first := true
	for i, key := range w.keys {
		v := row.Value(i)
		if v.Kind == batcher.Absent {
			continue
		}
		if !first {
			w.buf.WriteByte(',')
		}
		first = false
		w.buf.Write(key)
		w.value(v)
	}
	w.buf.WriteByte('}')
}

func (w *objectEncoder) value(v batcher.Value) {
	switch {
	case v.Kind == batcher.Null:
		w.buf.WriteString("null")
	case v.Kind == batcher.JSON:
		if err := json.Compact(w.buf, v.Data()); err != nil {
			w.quote(v.String())
		}
	case v.Kind == batcher.Float && math.IsInf(v.Float(), 0): // JSON has no number for infinity
		w.quote(v.String())
	case v.Kind == batcher.Number, v.Kind >= batcher.Integer:
		w.buf.Write(v.AppendText(w.buf.AvailableBuffer()))
	default:
		w.quote(v.String())
	}
}

func (w *objectEncoder) quote(text string) {
	_ = w.text.Encode(text)         // neither a string nor a buffer can fail
	w.buf.Truncate(w.buf.Len() - 1) // Encode adds a newline
}

func (w *jsonWriter) Close() (string, error) {
	if !w.array {
		return "", nil
	}
	end := "\n]\n"
	if !w.started {
		end = "[]\n"
	}
	_, err := io.WriteString(w.out, end)
	return "", err
}
