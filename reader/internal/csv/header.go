package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxTitles is how many records are tried as the header.
	maxTitles = 30
	// rowsForTypes is how many rows show whether a column holds numbers.
	rowsForTypes = 19
)

var (
	number = regexp.MustCompile(`^ *-?[0-9]+([.,][0-9]+)* *$`)
	year   = regexp.MustCompile(`^ *(19|20)[0-9][0-9] *$`)
)

// isFigure tells numbers that are data from years, which often name columns.
func isFigure(cell string) bool { return number.MatchString(cell) && !year.MatchString(cell) }

// findHeader returns the first record, unless a later one reads as column names and has only titles above it.
func (t *trial) findHeader() int {
	for i := 1; i < min(len(t.records), maxTitles); i++ {
		if t.readsAsNames(i) && t.onlyTitlesAbove(i) {
			return i
		}
	}
	return 0
}

// readsAsNames reports whether a record has several words and no figures, and most records below it have its width.
func (t *trial) readsAsNames(i int) bool {
	header := t.records[i]
	if header.filled < 2 || slices.ContainsFunc(header.cells, isFigure) {
		return false
	}
	fitting := t.fittingBelow(i)
	below := len(t.records) - i - 1
	if fitting == 0 || 2*fitting < below {
		return false
	}
	// One column with values such as "Smith, Jo" is not a title and a header.
	underOneName := i == 1 && !header.afterBlank && len(t.records[0].cells) == 1
	isValue := underOneName && !t.syntax.Padded && isProse(header.cells)
	return !isValue
}

func (t *trial) onlyTitlesAbove(header int) bool {
	for _, above := range t.records[:header] {
		if !isTitle(above, t.records[header]) && !t.groupsColumns(above, header) {
			return false
		}
	}
	return true
}

// isProse reports whether the cells are a sentence that was split at its commas, each of which has a space after it.
func isProse(cells []string) bool {
	if countFilled(cells) < 2 {
		return false
	}
	return !slices.ContainsFunc(cells[1:], func(cell string) bool { return cell != "" && cell[0] != ' ' })
}

// isTitle errs towards no: a title taken for the header rejects every row, which is loud,
// while a header taken for a title would lose the first row.
func isTitle(line, header record) bool {
	if line.cells == nil {
		return true
	}
	if len(line.cells) == len(header.cells) {
		return isPaddedTitle(line, header)
	}
	// Only filled cells count, since rows that end in a delimiter are no reason to take their header for a title.
	setApart := header.afterBlank && line.filled != header.filled
	short := 2*line.filled <= header.filled
	first := strings.TrimSpace(line.cells[0])
	return setApart || short || isProse(line.cells) || strings.HasPrefix(first, "#") || strings.HasSuffix(first, ":")
}

// isPaddedTitle spots a title that a spreadsheet has padded with empty cells to the table's width.
func isPaddedTitle(line, header record) bool {
	first := strings.TrimSpace(line.cells[0])
	hasGaps := countFilled(line.cells[:line.filled]) < line.filled
	if first == "" || hasGaps || line.filled >= header.filled {
		return false
	}
	isHeading := line.filled == 1 && (header.filled > 2 || strings.Contains(first, " "))
	isLabelledValue := line.filled == 2 && strings.HasSuffix(first, ":")
	return header.afterBlank || isHeading || isLabelledValue
}

// groupsColumns spots a line with gaps, such as merged cells leave, above a row that has words over the columns of
// numbers.
func (t *trial) groupsColumns(line record, header int) bool {
	names := t.records[header]
	if len(line.cells) != len(names.cells) || names.filled < len(names.cells) || line.filled == names.filled {
		return false
	}
	// Different words are counted, since a first row of data may have n/a in every such column.
	words := map[string]bool{}
	for column, name := range names.cells {
		if t.holdsNumbers(column, header) && !number.MatchString(name) {
			words[name] = true
		}
	}
	return len(words) > 1 || len(words) == 1 && 2*line.filled <= names.filled
}

// holdsNumbers reports whether the first rows below a header have numbers in a column, and no words.
func (t *trial) holdsNumbers(column, header int) bool {
	rows := t.records[header+1:]
	found := false
	for _, row := range rows[:min(len(rows), rowsForTypes)] {
		if len(row.cells) != len(t.records[header].cells) || row.cells[column] == "" {
			continue
		}
		if !number.MatchString(row.cells[column]) {
			return false
		}
		found = true
	}
	return found
}

// headerIsData reports whether the header has numbers wherever the rows below it do.
func (t *trial) headerIsData() bool {
	var figures []float64
	for column, cell := range t.records[t.header].cells {
		if cell == "" || !t.holdsNumbers(column, t.header) {
			continue
		}
		if !number.MatchString(cell) {
			return false
		}
		if isFigure(cell) {
			figure, _ := strconv.ParseFloat(strings.TrimSpace(cell), 64) // 0 will do for a figure such as 1,5.
			figures = append(figures, figure)
		}
	}
	return len(figures) > 0 && !isSeries(figures)
}

// isSeries reports whether numbers rise in even steps, as weeks or sizes do when they name columns.
func isSeries(figures []float64) bool {
	if len(figures) < 2 || figures[1] <= figures[0] {
		return false
	}
	if len(figures) == 2 {
		return figures[1] == figures[0]+1
	}
	step := figures[1] - figures[0]
	for i := 2; i < len(figures); i++ {
		if figures[i]-figures[i-1] != step {
			return false
		}
	}
	return true
}
