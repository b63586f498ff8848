package types

import (
	"fmt"

	"github.com/loader/loader/batcher"
)

// Marks is what is known about the decimal mark of one file.
type Marks struct {
	Given      byte // by the user
	Remembered byte // from the table's earlier runs
	// CommaFree is set for CSV whose delimiter is not a comma, the only kind in which a decimal comma is inferred.
	CommaFree bool

	point, comma bool // some column of numbers shows it
}

// Learn takes in what a column shows, if it is one of numbers. A column that
// is numeric already stays so whatever else it holds.
func (m *Marks) Learn(p *Profile, numeric bool) {
	point, comma := m.shown(p)
	if (numeric || p.allNumbers()) && (point == 0 || comma == 0) {
		m.point, m.comma = m.point || point > 0, m.comma || comma > 0
	}
}

// shown counts the values that only one mark can explain.
func (m *Marks) shown(p *Profile) (point, comma int64) {
	point = p.between(classPoint, classCommaGroups)
	if m.CommaFree || m.Remembered == ',' {
		comma = p.counts[classComma]
	}
	return point, comma
}

// Split reports whether some of the file's columns show one mark and some the other.
func (m *Marks) Split() bool { return m.Given == 0 && m.point && m.comma }

// Settled returns the mark that the user gave or the whole file shows, or 0.
func (m *Marks) Settled() byte {
	switch {
	case m.Given != 0:
		return m.Given
	case m.point == m.comma:
		return 0
	case m.point:
		return '.'
	default:
		return ','
	}
}

// Spelling decides how to read the column's numbers. Its own values count
// first, then the file's other columns, then the table's memory.
func (m *Marks) Spelling(p *Profile) Spelling {
	s := m.mark(p)
	s.Spaced = p.features&spacedDecimal != 0
	return s
}

func (m *Marks) mark(p *Profile) Spelling {
	point, comma := m.shown(p)
	switch {
	case m.Given != 0:
		return Spelling{Mark: m.Given}
	case point > comma:
		return Spelling{Mark: '.'}
	case comma > point:
		return Spelling{Mark: ','}
	case m.Settled() != 0:
		return Spelling{Mark: m.Settled()}
	case !m.point && (m.Remembered == '.' || m.Remembered == ',' && m.CommaFree):
		return Spelling{Mark: m.Remembered}
	default:
		return Spelling{Unsure: m.CommaFree || m.Remembered == ','}
	}
}

// DateFormat decides how to read the column's dates, given the format of its
// earlier runs. A file that contradicts that format, or itself, settles nothing.
func (p *Profile) DateFormat(remembered DateFormat) DateFormat {
	day, month := p.counts[classDayFirst], p.counts[classMonthFirst]
	switch {
	case remembered.Order == DayFirst && month > day, remembered.Order == MonthFirst && day > month:
		return DateFormat{}
	case remembered.Order != "":
		return remembered
	case day > 0 && month == 0:
		return DateFormat{Order: DayFirst}
	case month > 0 && day == 0:
		return DateFormat{Order: MonthFirst}
	default:
		return DateFormat{}
	}
}

func (p *Profile) numbers() int64 { return p.between(classInteger, classSpacedDigits) }

func (p *Profile) allNumbers() bool { return p.numbers() == p.Values()-p.blanks }

func (p *Profile) fractions(s Spelling) int64 {
	n := p.counts[classDecimal]
	switch {
	case s.Mark == ',':
		return n + p.counts[classComma] + p.counts[classEitherComma]
	case !s.Unsure:
		n += p.counts[classEitherDot]
	}
	return n + p.counts[classPoint] + p.counts[classPointGroups]
}

// Widens reports whether the numbers need an integer column to become decimal. Rounded codes are no reason.
func (p *Profile) Widens(s Spelling) bool { return p.fractions(s) > p.shortened }

// Shortened reports whether any number looks rounded by a spreadsheet.
func (p *Profile) Shortened() bool { return p.shortened > 0 }

// Grouped reports whether reading the numbers drops thousands marks that could have been decimal marks or commas in a list.
func (p *Profile) Grouped(s Spelling) bool {
	return s.Mark == ',' && p.has(classEitherDot, classDotGroups) || s.Mark == '.' && p.has(classEitherComma, classCommaGroups)
}

// Verdict is the type that holds all of a column's values, with the reason if that is text by default.
type Verdict struct {
	Type batcher.Type
	Note string
	// OddLine is set if Note is about the value on that line.
	OddLine int64
}

// Infer picks a type. Decimal is the column that decimals would get. If it holds floats, they must come back unchanged.
func (p *Profile) Infer(s Spelling, decimal batcher.Column) Verdict {
	values := p.Values() - p.blanks
	switch {
	case p.Values() == 0:
		return Verdict{Type: batcher.TypeUnknown}
	case values == 0:
	case p.has(classNested):
		return Verdict{Type: batcher.TypeJSON}
	case p.IsText():
	case p.counts[classBoolean] == values:
		return Verdict{Type: batcher.TypeBoolean}
	case p.between(classDate, classEitherDate) == values:
		return p.inferDate(s)
	case p.allNumbers():
		return p.inferNumber(s, decimal)
	case p.counts[classAmount]+p.numbers() == values:
		return Verdict{batcher.TypeText, fmt.Sprintf("is text, because its numbers have a currency sign or %%, as in %q", p.oddValue), p.oddLine}
	case p.counts[classQuoted]+p.numbers() == values:
		return Verdict{batcher.TypeText, fmt.Sprintf("is text, because its numbers come as strings, as in %q", p.oddValue), p.oddLine}
	case 2*p.numbers() > values && p.counts[classCode] == 0 || 20*p.numbers() >= 19*values:
		return Verdict{batcher.TypeText, fmt.Sprintf("is text, although most of it is numbers, because of %q", p.oddValue), p.oddLine}
	}
	return Verdict{Type: batcher.TypeText}
}

// Unsettled reports whether the values are all numbers, of which the spelling cannot read some.
func (p *Profile) Unsettled(s Spelling) bool {
	switch {
	case !p.allNumbers():
		return false
	case s.Mark == '.':
		return p.has(classComma, classDotGroups)
	case s.Mark == ',':
		return p.has(classPoint, classPointGroups, classCommaGroups)
	default:
		return p.has(classPointGroups, classCommaGroups, classComma, classDotGroups, classEitherComma) || s.Unsure && p.has(classEitherDot)
	}
}

// SortsAs returns "numeric" or "date" if the values are that, and their text may not be in their order.
func (p *Profile) SortsAs() string {
	switch values := p.Values() - p.blanks; {
	case values == 0:
	case p.allNumbers():
		return "numeric"
	case p.between(classDate, classEitherDate) == values && p.features&(respelt|zoned) != 0:
		return "date"
	}
	return ""
}

func (p *Profile) inferNumber(s Spelling, decimal batcher.Column) Verdict {
	switch {
	case p.has(classBig):
		return Verdict{Type: batcher.TypeText}
	case p.Unsettled(s):
		return Verdict{Type: batcher.TypeText, Note: "is text, because nothing settles what . and , mean in its numbers (use --decimal . or --decimal ,)"}
	case p.has(classSpacedDigits) && p.features&spacedDecimal == 0:
		return Verdict{Type: batcher.TypeText, Note: "is text, because nothing shows that the gaps in its numbers are thousands marks (use --column NAME:integer if they are)"}
	case p.fractions(s) == 0:
		return Verdict{Type: batcher.TypeInteger}
	case decimal.Bits > 0 && p.features&inexact != 0:
		note := fmt.Sprintf("is text, because %s's floats would not keep every digit of its numbers", decimal.Database)
		return Verdict{Type: batcher.TypeText, Note: note}
	default:
		return Verdict{Type: batcher.TypeDecimal}
	}
}

func (p *Profile) inferDate(s Spelling) Verdict {
	if s.Dates.Order == "" && p.has(classDayFirst, classMonthFirst, classEitherDate) ||
		s.Dates.Order == DayFirst && p.has(classMonthFirst) || s.Dates.Order == MonthFirst && p.has(classDayFirst) {
		return Verdict{Type: batcher.TypeText, Note: "is text, because nothing settles the order of day and month in its dates (use --date-format DD/MM/YYYY or MM/DD/YYYY)"}
	}
	switch p.features & (untimed | local | zoned) {
	case untimed:
		return Verdict{Type: batcher.TypeDate}
	case local:
		return Verdict{Type: batcher.TypeTimestamp}
	case zoned:
		return Verdict{Type: batcher.TypeTimestampTZ}
	default:
		return Verdict{Type: batcher.TypeText, Note: "is text, because only some of its dates have a time or an offset"}
	}
}

// InferKey picks the type of a key column: one whose canonical text is the text of every value.
func (p *Profile) InferKey() batcher.Type {
	switch values := p.Values() - p.blanks; {
	case values == 0:
		return batcher.TypeUnknown
	case p.features&respelt != 0:
	case p.counts[classInteger] == values:
		return batcher.TypeInteger
	case p.counts[classDate] == values && p.features&(local|zoned) == 0:
		return batcher.TypeDate
	}
	return batcher.TypeText
}

// Join returns the narrowest type that holds the values of both.
func Join(a, b batcher.Type) batcher.Type {
	switch {
	case a == b || b == batcher.TypeUnknown:
		return a
	case a == batcher.TypeUnknown:
		return b
	case IsNumeric(a) && IsNumeric(b):
		return batcher.TypeDecimal
	default:
		return batcher.TypeText
	}
}

// IsNumeric reports whether t is integer or decimal.
func IsNumeric(t batcher.Type) bool { return t == batcher.TypeInteger || t == batcher.TypeDecimal }

// Inexact reports whether a float would change any of the numbers.
func (p *Profile) Inexact() bool { return p.features&inexact != 0 }
