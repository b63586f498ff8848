package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/reader/internal/cut"
)

// Known is what the user has said about a file. The rest is detected.
type Known struct {
	Delimiter     byte  // 0 to detect
	Quote, Escape *byte // nil to detect, 0 for none
	HeaderFirst   bool  // the sample has no title lines
	NoHeader      bool
}

// Guess is a detected dialect.
type Guess struct {
	cut.Syntax
	Titles int64 // lines above the header
}

// trial is the sample as one syntax reads it.
type trial struct {
	cut.Syntax
	records []sampled // those that are not blank
	header  int
	fitting int // records below the header that have its width
}

type sampled struct {
	line           int64
	cells          []string // nil if broken
	filled, quoted int
	afterBlank     bool
}

// Sniff detects the dialect from the start of a file, which is all of it if whole is set.
func Sniff(sample []byte, whole bool, known Known) (Guess, error) {
	delimiters := []byte{',', ';', '\t', '|'}
	if known.Delimiter != 0 {
		delimiters = []byte{known.Delimiter}
	}
	var trials []*trial
	for i, delimiter := range delimiters {
		if i == 0 || bytes.IndexByte(sample, delimiter) >= 0 {
			trials = append(trials, bestTrial(sample, whole, delimiter, known))
		}
	}
	slices.SortStableFunc(trials, func(a, b *trial) int { return b.compare(a) })
	best := trials[0]
	if len(best.records) == 0 {
		return Guess{Syntax: best.Syntax}, nil
	}
	if len(trials) > 1 && best.width() > 1 && best.compare(trials[1]) == 0 {
		return Guess{}, fmt.Errorf("both %q and %q fit as the delimiter (name one with --delimiter)", best.Delimiter, trials[1].Delimiter)
	}
	header := best.records[best.header]
	if !known.HeaderFirst && !known.NoHeader && best.headerIsData() {
		return Guess{}, fmt.Errorf("the first row looks like data, not column names (use --no-header, or --skip %d if it is the header)", header.line-1)
	}
	return Guess{best.Syntax, header.line - 1}, nil
}

// bestTrial keeps to RFC 4180 quoting unless the sample shows that something else reads it better.
func bestTrial(sample []byte, whole bool, delimiter byte, known Known) *trial {
	try := func(syntax cut.Syntax) *trial { return newTrial(sample, whole, syntax, known) }
	syntax := cut.Syntax{Delimiter: delimiter, Quote: *cmp.Or(known.Quote, new(byte('"'))), Escape: *cmp.Or(known.Escape, new(byte))}
	best := try(syntax)
	if bytes.Contains(sample, []byte{delimiter, ' '}) && best.headerIsPadded() {
		syntax.Padded = true
		if padded := try(syntax); padded.fitting >= best.fitting && padded.rowsArePadded(sample) {
			best = padded
		}
	}
	if syntax = best.Syntax; known.Quote == nil && bytes.IndexByte(sample, '\'') >= 0 && !best.hasQuotes() {
		syntax.Quote = '\''
		if single := try(syntax); single.misfits() < best.misfits() && single.misfits() == 0 || single.headerIsQuoted() {
			best = single
		}
	}
	if syntax = best.Syntax; known.Escape == nil && bytes.Contains(sample, []byte{'\\', syntax.Quote}) {
		syntax.Escape = '\\'
		if escaped := try(syntax); escaped.fitting > best.fitting {
			best = escaped
		}
	}
	return best
}

func newTrial(sample []byte, whole bool, syntax cut.Syntax, known Known) *trial {
	t := &trial{Syntax: syntax}
	// No record can pass a limit of the sample's length, so there is no error.
	spans, _, _ := cut.NewDelimited(syntax, len(sample), 1).Cut(nil, sample, whole)
	if len(spans) == 0 {
		spans, _, _ = cut.NewDelimited(syntax, len(sample), 1).Cut(nil, sample, true)
	}
	afterBlank := false
	for _, span := range spans {
		record := sampled{line: span.Line, afterBlank: afterBlank}
		if !span.Broken {
			record.cells, record.quoted = Split(syntax, sample[span.Start:span.End])
			record.filled = Filled(record.cells)
		}
		if afterBlank = record.filled == 0 && !span.Broken; !afterBlank {
			t.records = append(t.records, record)
		}
	}
	if !known.HeaderFirst && !known.NoHeader {
		t.header = t.findHeader()
	}
	t.fitting = t.fittingBelow(t.header)
	return t
}

func (t *trial) width() int {
	if len(t.records) == 0 {
		return 0
	}
	return len(t.records[t.header].cells)
}

func (t *trial) fittingBelow(header int) (n int) {
	for i := header + 1; i < len(t.records); i++ {
		if len(t.records[i].cells) == len(t.records[header].cells) {
			n++
		}
	}
	return n
}

func (t *trial) misfits() int { return max(len(t.records)-t.header-1, 0) - t.fitting }

// compare is positive if t is the likelier reading.
func (t *trial) compare(other *trial) int {
	merits := func(t *trial) []int {
		if t.width() < 2 {
			return nil
		}
		mostFit, quotes := 0, 0
		if t.fitting >= t.misfits() {
			mostFit = 1
		}
		if t.hasQuotes() { // they line up with this delimiter
			quotes = 1
		}
		// A percentage, since a wrong delimiter also cuts quoted line breaks into more records.
		return []int{mostFit, -t.header * mostFit, 100 * (t.fitting + 1) / (t.fitting + t.misfits() + 1), quotes, t.width()}
	}
	return slices.Compare(merits(t), merits(other))
}

func (t *trial) hasQuotes() bool {
	return slices.ContainsFunc(t.records, func(r sampled) bool { return r.quoted > 0 })
}

func (t *trial) headerIsQuoted() bool {
	return t.width() > 0 && t.records[t.header].quoted == t.width()
}

func (t *trial) headerIsPadded() bool {
	// Without padding in the syntax, a quoted cell with a delimiter in it falls apart, so look only at the second.
	return slices.ContainsFunc(t.records[:min(len(t.records), maxTitles)], func(r sampled) bool {
		return len(r.cells) > 1 && strings.HasPrefix(r.cells[1], " ")
	})
}

// rowsArePadded reports whether a space follows every delimiter that bare text follows, from the header on.
func (t *trial) rowsArePadded(sample []byte) bool {
	spans, _, _ := cut.NewDelimited(t.Syntax, len(sample), 1).Cut(nil, sample, true)
	for _, span := range spans {
		if span.Broken || span.Line < t.records[t.header].line {
			continue
		}
		raw := sample[span.Start:span.End]
		for at := 0; at < len(raw); _, _, at, _ = field(&t.Syntax, raw, at) {
			if at > 0 && raw[at] != ' ' && raw[at] != t.Delimiter && raw[at] != t.Quote {
				return false
			}
		}
	}
	return t.width() > 1
}
