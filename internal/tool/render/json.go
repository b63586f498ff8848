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

// Encode starts each element of an array with a comma, and Write drops the first.
func (w *jsonWriter) Encode(b *batcher.Batch) {
	e := objectEncoder{buf: bytes.NewBuffer(b.Encoded)}
	e.setKeys(b.Schema)
	e.buf.Reset()
	for _, row := range b.Rows {
		if w.array {
			e.buf.WriteString(",\n")
		}
		if e.object(row); !w.array {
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
		b.Encoded[0], w.started = '[', true
	}
	_, err := w.out.Write(b.Encoded)
	return err
}

// setKeys numbers a repeated name, since a parser would keep only one of its values.
func (w *objectEncoder) setKeys(schema *batcher.Schema) {
	w.text = json.NewEncoder(w.buf)
	w.text.SetEscapeHTML(false)
	var used []string
	for _, name := range schema.Names {
		key := name
		for n := 2; slices.Contains(used, key) || key != name && slices.Contains(schema.Names, key); n++ {
			key = name + "_" + strconv.Itoa(n)
		}
		w.buf.Reset()
		w.quote(key)
		used, w.keys = append(used, key), append(w.keys, append(bytes.Clone(w.buf.Bytes()), ':'))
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
	case v.Kind == batcher.JSON && json.Compact(w.buf, v.Data()) == nil:
	case v.Kind == batcher.Number, v.Kind >= batcher.Integer && (v.Kind != batcher.Float || !math.IsInf(v.Float(), 0)):
		w.buf.Write(v.AppendText(w.buf.AvailableBuffer()))
	default:
		w.quote(v.String())
	}
}

func (w *objectEncoder) quote(text string) {
	_ = w.text.Encode(text) // neither a string nor a buffer can fail
	w.buf.Truncate(w.buf.Len() - 1)
}

func (w *jsonWriter) Close() (_ string, err error) {
	switch {
	case w.array && !w.started:
		_, err = io.WriteString(w.out, "[]\n")
	case w.array:
		_, err = io.WriteString(w.out, "\n]\n")
	}
	return "", err
}
