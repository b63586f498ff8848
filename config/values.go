package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as 512KB, 128MB or 1.5GB. The units are powers of 1,024.
type Size int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	spelt := strings.ToUpper(strings.TrimSpace(string(text)))
	number := strings.TrimRight(spelt, " KMGTIB")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(spelt[len(number):]), "B"), "I")
	n, err := strconv.ParseFloat(number, 64)
	if unit != "" {
		n *= math.Pow(1024, float64(strings.Index("KMGT", unit)+1))
	}
	if err != nil || len(unit) > 1 || unit != "" && !strings.Contains("KMGT", unit) || !(n >= 1 && n < 1<<60) {
		return fmt.Errorf("%q is not a size (try 512MB or 2GB)", text)
	}
	*s = Size(n)
	return nil
}

// Limit is a number of rows, written as N or N%. The zero Limit is not set.
type Limit struct {
	set, percent bool
	n            float64
}

// Rows returns a limit of n rows.
func Rows(n int64) Limit { return Limit{set: true, n: float64(n)} }

// Percent returns a limit of n in every hundred rows.
func Percent(n float64) Limit { return Limit{set: true, percent: true, n: n} }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Limit) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	n, err := strconv.ParseFloat(number, 64)
	if err != nil || !(n >= 0) || percent && n > 100 || !percent && n != math.Trunc(n) {
		return fmt.Errorf("%q is not a number of rows or a percentage (try 100 or 5%%)", text)
	}
	*l = Limit{true, percent, n}
	return nil
}

// IsSet reports whether a limit was given.
func (l Limit) IsSet() bool { return l.set }

// Exceeded reports whether count, out of total, is over the limit.
func (l Limit) Exceeded(count, total int64) bool {
	if l.percent {
		return 100*float64(count) > l.n*float64(total)
	}
	return float64(count) > l.n
}

func (l Limit) String() string {
	if l.percent {
		return strconv.FormatFloat(l.n, 'f', -1, 64) + "%"
	}
	return strconv.FormatFloat(l.n, 'f', -1, 64)
}

// Char is one ASCII character, or 0 for none.
type Char byte

var charNames = map[string]Char{
	"none": 0, "": 0, "tab": '\t', `\t`: '\t', "space": ' ', "comma": ',', "point": '.', "semicolon": ';', "pipe": '|', "backslash": '\\',
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Char) UnmarshalText(text []byte) error {
	named, ok := charNames[strings.ToLower(string(text))]
	if len(text) == 1 && text[0] < 0x80 && text[0] != '\n' && text[0] != '\r' {
		named, ok = Char(text[0]), true
	}
	if !ok {
		return fmt.Errorf("%q is not one ASCII character, tab or none", text)
	}
	*c = named
	return nil
}
