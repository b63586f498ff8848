package render

import (
	"bytes"
	"io"
	"regexp"
	"sync/atomic"

	"github.com/loader/loader/batcher"
)

type csvWriter struct {
	out                   io.Writer
	excel, lines, started bool
	formulas              atomic.Bool
}

func (w *csvWriter) Encode(b *batcher.Batch) {
	values := make([]batcher.Value, len(b.Schema.Names))
	for _, row := range b.Rows {
		b.Encoded = w.appendRecord(b.Encoded, row.AppendValues(values[:0], len(values)))
	}
}

func (w *csvWriter) Write(b *batcher.Batch) error {
	if names := b.Schema.Names; !w.started && len(names) > 0 && (!w.lines || len(names) > 1) {
		var header []byte
		if w.excel {
			header = []byte("\ufeff") // without it, Excel reads UTF-8 as a legacy code page
		}
		values := make([]batcher.Value, len(names))
		for i, name := range names {
			values[i] = batcher.DataValue(batcher.Cell, []byte(name))
		}
		if _, err := w.out.Write(w.appendRecord(header, values)); err != nil {
			return err
		}
	}
	if w.started = true; len(b.Encoded) == 0 {
		w.Encode(b)
	}
	_, err := w.out.Write(b.Encoded)
	return err
}

func (w *csvWriter) appendRecord(dst []byte, values []batcher.Value) []byte {
	if w.lines && len(values) == 1 {
		return append(values[0].AppendText(dst), '\n')
	}
	for i, v := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		text := v.Data()
		if IsFormula(text) {
			if w.formulas.Store(true); w.excel {
				text = append([]byte("'"), text...)
			}
		}
		switch {
		case v.Kind >= batcher.Bytes:
			dst = v.AppendText(dst)
		// Quotes tell an empty text from NULL, and a lone empty cell from a blank line.
		case needsQuotes(text), len(text) == 0 && (v.Kind == batcher.Text || len(values) == 1):
			dst = appendQuoted(dst, text)
		default:
			dst = append(dst, text...)
		}
	}
	return append(dst, '\n')
}

var special = [256]bool{',': true, '"': true, '\r': true, '\n': true}

func needsQuotes(text []byte) bool {
	if len(text) > 32 { // four vector searches beat one loop
		return bytes.IndexByte(text, ',') >= 0 || bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '"') >= 0 || bytes.IndexByte(text, '\r') >= 0
	}
	for _, c := range text {
		if special[c] {
			return true
		}
	}
	return false
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for i := bytes.IndexByte(text, '"'); i >= 0; i = bytes.IndexByte(text, '"') {
		dst, text = append(append(dst, text[:i+1]...), '"'), text[i+1:]
	}
	return append(append(dst, text...), '"')
}

var signedNumber = regexp.MustCompile(`^[-+]([0-9.,]+([eE][-+]?[0-9]+)?)?$`)

// IsFormula reports whether a spreadsheet might run a cell with this text.
func IsFormula(text []byte) bool {
	for len(text) > 0 && text[0] <= ' ' {
		text = text[1:]
	}
	return len(text) > 0 && (text[0] == '=' || text[0] == '@' || (text[0] == '+' || text[0] == '-') && !signedNumber.Match(text))
}

func (w *csvWriter) Close() (string, error) {
	if w.formulas.Load() && !w.excel {
		return "a spreadsheet would run some of these cells as formulas (--to excel keeps them text)", nil
	}
	return "", nil
}
