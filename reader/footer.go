package reader

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/loader/loader/reader/internal/csv"
	"github.com/loader/loader/reader/internal/cut"
)

// padding is all that a blank line of a spreadsheet may have.
const padding = " \t,;|\r\n"

// beforeFooter returns the text without its last lines that are not blank.
func beforeFooter(text []byte, lines int) []byte {
	for range lines {
		text = bytes.TrimRight(text, padding)
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	return text
}

var (
	totalsLabel = regexp.MustCompile(`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|somme|suma|summa|итого|合計|合计) ?:?$`)
	figure      = regexp.MustCompile(`^\PL*$`)
)

// watchLastRow notes whether the last row so far is a label such as Total, and then nothing but figures.
func (f *fileReader) watchLastRow(text []byte, spans []cut.Span) {
	for _, span := range slices.Backward(spans) {
		raw := text[span.Start:span.End]
		if len(bytes.Trim(raw, padding)) == 0 {
			continue
		}
		if f.file.Totals = 0; span.Broken {
			return
		}
		cells, _ := csv.Split(f.csv.Syntax, raw)
		words := slices.DeleteFunc(cells, figure.MatchString)
		if len(words) == 1 && totalsLabel.MatchString(strings.TrimSpace(words[0])) && f.csv.Width > 1 {
			f.file.Totals = span.Line - f.file.Offset
		}
		return
	}
}
