package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxTitles = 30

var (
	number = regexp.MustCompile(`^ *-?[0-9]+([.,][0-9]+)* *$`)
	year   = regexp.MustCompile(`^ *(19|20)[0-9][0-9] *$`)
)

// isFigure tells numbers that are data from years, which often name columns.
func isFigure(cell string) bool { return number.MatchString(cell) && !year.MatchString(cell) }

// findHeader returns the first record, unless a later one reads as column names,
// has rows of its width below it, and has only titles above it.
func (t *trial) findHeader() int {
	for i := 1; i < min(len(t.records), maxTitles); i++ {
		header := t.records[i]
		below := t.fittingBelow(i)
		if header.filled < 2 || below == 0 || 2*below < len(t.records)-i-1 || slices.ContainsFunc(header.cells, isFigure) {
			continue
		}
		// One column of "Smith, Jo" is not a title and a header.
		if i == 1 && !header.afterBlank && !t.Padded && len(t.records[0].cells) == 1 && isProse(header.cells) {
			continue
		}
		if !slices.ContainsFunc(t.records[:i], func(above sampled) bool { return !isTitle(above, header) && !t.groupsColumns(above, i) }) {
			return i
		}
	}
	return 0
}

func isProse(cells []string) bool {
	return len(cells) > 1 && !slices.ContainsFunc(cells[1:], func(cell string) bool { return cell != "" && cell[0] != ' ' }) && Filled(cells) > 1
}

// isTitle errs towards no: a title taken for the header rejects every row,
// which is loud, while a header taken for a title would lose the first row.
func isTitle(line, header sampled) bool {
	if line.cells == nil {
		return true
	}
	first := strings.TrimSpace(line.cells[0])
	if len(line.cells) == len(header.cells) {
		// Spreadsheets pad titles to the table's width.
		sparse := first != "" && Filled(line.cells[:line.filled]) == line.filled && line.filled < header.filled
		return sparse && (header.afterBlank || line.filled == 1 && (header.filled > 2 || strings.Contains(first, " ")) ||
			line.filled == 2 && strings.HasSuffix(first, ":"))
	}
	// Rows that end in a delimiter are no reason to take the header above them for a title.
	return header.afterBlank && line.filled != header.filled || 2*line.filled <= header.filled || isProse(line.cells) ||
		strings.HasPrefix(first, "#") || strings.HasSuffix(first, ":")
}

// groupsColumns spots a line with gaps, such as merged cells leave, above a row that has words over the columns of numbers.
func (t *trial) groupsColumns(line sampled, header int) bool {
	names := t.records[header]
	if len(line.cells) != len(names.cells) || names.filled < len(names.cells) || line.filled == names.filled {
		return false
	}
	words := map[string]bool{} // a first row of n/a has only one
	for column, name := range names.cells {
		if t.holdsNumbers(column, header) && !number.MatchString(name) {
			words[name] = true
		}
	}
	return len(words) > 1 || len(words) == 1 && 2*line.filled <= names.filled
}

// holdsNumbers reports whether the first rows below a header have numbers in a column, and no words.
func (t *trial) holdsNumbers(column, header int) (found bool) {
	for _, row := range t.records[header+1 : min(len(t.records), header+20)] {
		if len(row.cells) == len(t.records[header].cells) && row.cells[column] != "" {
			if found = number.MatchString(row.cells[column]); !found {
				return false
			}
		}
	}
	return found
}

// headerIsData reports whether the header has numbers wherever the rows below it do.
func (t *trial) headerIsData() bool {
	header := t.records[t.header]
	var figures []float64
	for i, cell := range header.cells {
		if cell == "" || !t.holdsNumbers(i, t.header) {
			continue
		}
		if !number.MatchString(cell) {
			return false
		}
		if isFigure(cell) {
			figure, _ := strconv.ParseFloat(strings.TrimSpace(cell), 64) // 0 will do for 1,5
			figures = append(figures, figure)
		}
	}
	// Evenly spaced numbers, such as weeks or sizes, name columns.
	even := len(figures) > 1 && figures[1] > figures[0] && (len(figures) > 2 || figures[1] == figures[0]+1)
	for i := 2; i < len(figures); i++ {
		even = even && figures[i]-figures[i-1] == figures[1]-figures[0]
	}
	return len(figures) > 0 && !even
}
