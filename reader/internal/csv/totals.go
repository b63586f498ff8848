package csv

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/loader/loader/reader/internal/cut"
)

var (
	totalsLabel = regexp.MustCompile(
		`(?i)^((grand |sub-?)?totals?|sum|summe|gesamt(summe)?|totaal|totale|somme|suma|summa|итого|合計|合计) ?:?$`)
	noLetters = regexp.MustCompile(`^\PL*$`)
)

// maxTotalsLength keeps the patterns, which are slow, away from a row that is too long to be totals.
const maxTotalsLength = 32 << 10

// noteTotals keeps File.Totals true of the last row so far that is not blank.
func (f *file) noteTotals(text []byte, spans []cut.Span) {
	for _, span := range slices.Backward(spans) {
		raw := text[span.Start:span.End]
		if len(bytes.Trim(raw, cut.Padding)) == 0 {
			continue
		}
		f.in.File.Totals = 0
		if !span.Broken && f.isTotals(raw) {
			f.in.File.Totals = span.Line - f.in.File.Offset
		}
		return
	}
}

// isTotals reports whether a row has a label such as Total, and nothing else but figures.
func (f *file) isTotals(raw []byte) bool {
	if len(raw) > maxTotalsLength {
		return false
	}
	cells, _ := split(f.parser.syntax, raw)
	words := slices.DeleteFunc(cells, noLetters.MatchString)
	return f.parser.width > 1 && len(words) == 1 && totalsLabel.MatchString(strings.TrimSpace(words[0]))
}
