package render

import (
	"bytes"
	"io"
	"regexp"

	"github.com/loader/loader/batcher"
)

type csvWriter struct {
	out            io.Writer
	excel, started bool
	formulas       bool
	buf, cell      []byte
}

func (w *csvWriter) Write(b *batcher.Batch) error {
	w.buf = w.buf[:0]
	names := b.Schema.Names
	if !w.started {
		if w.started = true; w.excel {
			w.buf = append(w.buf, "\ufeff"...) // without it, Excel reads UTF-8 as a legacy code page
		}
		w.record(len(names), func(i int) batcher.Value { return batcher.TextValue(names[i]) })
	}
	for _, row := range b.Rows {
		w.record(len(names), row.Value)
	}
	_, err := w.out.Write(w.buf)
	return err
}

func (w *csvWriter) record(width int, value func(int) batcher.Value) {
	for i := range width {
		if i > 0 {
			w.buf = append(w.buf, ',')
		}
		v := value(i)
		if w.cell = w.cell[:0]; IsFormula(v.Data()) {
			if w.formulas = true; w.excel {
				w.cell = append(w.cell, '\'')
			}
		}
		// Quotes tell an empty text from NULL, and a lone empty cell from a blank line.
		w.cell = v.AppendText(w.cell)
		w.buf = appendCell(w.buf, w.cell, len(w.cell) == 0 && (v.Kind == batcher.Text || width == 1))
	}
	w.buf = append(w.buf, '\n')
}

var needsQuotes = [256]bool{',': true, '"': true, '\r': true, '\n': true}

func appendCell(dst, text []byte, quoted bool) []byte {
	for i := 0; i < len(text) && !quoted; i++ {
		quoted = needsQuotes[text[i]]
	}
	if !quoted {
		return append(dst, text...)
	}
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
	if w.formulas && !w.excel {
		return "a spreadsheet would run some of these cells as formulas (--to excel keeps them text)", nil
	}
	return "", nil
}
