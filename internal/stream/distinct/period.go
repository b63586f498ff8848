package distinct

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"time"
)

// Period is the length of windows: some seconds, or some calendar months in UTC. The zero Period is all of time.
type Period struct{ seconds, months int64 }

const (
	hour = 60 * 60
	day  = 24 * hour
	week = 7 * day
	// firstMonday is where weeks count from: 5 January 1970.
	firstMonday = 4 * day
)

// units are in falling order, so that a period is written in the largest that fits.
var units = []struct {
	name   string
	length Period
}{
	{"y", Period{months: 12}},
	{"mo", Period{months: 1}},
	{"w", Period{seconds: week}},
	{"d", Period{seconds: day}},
	{"h", Period{seconds: hour}},
	{"m", Period{seconds: 60}},
	{"s", Period{seconds: 1}},
}

var periodForm = regexp.MustCompile(`^([1-9][0-9]{0,5})([a-z]+)$`)

// parsePeriod reads a number and a unit, or "all".
func parsePeriod(text string) (Period, error) {
	if text == "all" {
		return Period{}, nil
	}
	if match := periodForm.FindStringSubmatch(text); match != nil {
		n, _ := strconv.ParseInt(match[1], 10, 64)
		for _, unit := range units {
			if unit.name == match[2] {
				return Period{seconds: n * unit.length.seconds, months: n * unit.length.months}, nil
			}
		}
	}
	return Period{}, fmt.Errorf("%q is not a length of windows (try 30s, 1m, 1h, 1d, 1w, 1mo, 1y or all)", text)
}

func (p Period) String() string {
	for _, unit := range units {
		if n, whole := p.inUnitsOf(unit.length); whole {
			return strconv.FormatInt(n, 10) + unit.name
		}
	}
	return "all"
}

// inUnitsOf returns how many of the unit make the period, and whether that is a whole number.
func (p Period) inUnitsOf(unit Period) (n int64, whole bool) {
	switch {
	case p.months > 0 && unit.months > 0:
		return p.months / unit.months, p.months%unit.months == 0
	case p.seconds > 0 && unit.seconds > 0:
		return p.seconds / unit.seconds, p.seconds%unit.seconds == 0
	}
	return 0, false
}

func (p Period) isAll() bool { return p == Period{} }

// span is from one time to before another, in seconds since 1970.
type span struct{ start, end int64 }

var allTime = span{start: math.MinInt64, end: math.MaxInt64}

func (s span) holds(at int64) bool { return s.start <= at && at < s.end }

// floorTo rounds n down to a multiple of step, even if n is negative.
func floorTo(n, step int64) int64 { return n - (n%step+step)%step }

// around returns the window that holds a time.
func (p Period) around(at int64) span {
	if p.isAll() {
		return allTime
	}
	if p.months > 0 {
		year, month, _ := time.Unix(at, 0).UTC().Date()
		first := floorTo(int64(year)*12+int64(month)-1, p.months)
		return span{start: startOfMonth(first), end: startOfMonth(first + p.months)}
	}
	start := floorTo(at-p.origin(), p.seconds) + p.origin()
	return span{start: start, end: start + p.seconds}
}

// startOfMonth takes a number of months since January of the year 0.
func startOfMonth(months int64) int64 {
	return time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC).Unix()
}

// origin returns a time at which one of the windows starts, for a period of seconds.
func (p Period) origin() int64 {
	if p.seconds%week == 0 {
		return firstMonday
	}
	return 0
}

// divides reports whether each window of other is made of whole windows of p.
func (p Period) divides(other Period) bool {
	switch {
	case other.isAll():
		return true
	case p.isAll():
		return false
	case p.months > 0:
		return other.months > 0 && other.months%p.months == 0
	case other.months > 0:
		return day%p.seconds == 0
	}
	aligned := (other.origin()-p.origin())%p.seconds == 0
	return aligned && other.seconds%p.seconds == 0
}
