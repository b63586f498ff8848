package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Limit is a number of rows, written as N or N%. The zero Limit is not set, and UnmarshalText does not accept it.
type Limit struct {
	set, percent bool
	n            float64
}

// Rows returns a limit of n rows.
func Rows(n int64) Limit { return Limit{set: true, n: float64(n)} }

// Percent returns a limit of n in every hundred rows.
func Percent(n float64) Limit { return Limit{set: true, percent: true, n: n} }

// IsSet reports whether a limit was given.
func (l Limit) IsSet() bool { return l.set }

// Exceeded reports whether count, out of total, is over the limit.
func (l Limit) Exceeded(count, total int64) bool {
	if l.percent {
		return 100*float64(count) > l.n*float64(total)
	}
	return float64(count) > l.n
}

// String returns the limit as its flag takes it.
func (l Limit) String() string {
	number := strconv.FormatFloat(l.n, 'f', -1, 64)
	if l.percent {
		return number + "%"
	}
	return number
}

// MarshalText implements encoding.TextMarshaler. A limit that is not set has no text, since "0" would allow no rows.
func (l Limit) MarshalText() ([]byte, error) {
	if !l.set {
		return nil, nil
	}
	return []byte(l.String()), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Limit) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	n, err := strconv.ParseFloat(number, 64)
	parsed := Limit{set: true, percent: percent, n: n}
	if err != nil || !parsed.inRange() {
		return fmt.Errorf("%q is not a number of rows or a percentage (try 100 or 5%%)", text)
	}
	*l = parsed
	return nil
}

func (l Limit) inRange() bool {
	if l.percent {
		return l.n >= 0 && l.n <= 100
	}
	return l.n >= 0 && l.n == math.Trunc(l.n)
}
