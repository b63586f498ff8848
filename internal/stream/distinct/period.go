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

var (
	periodForm = regexp.MustCompile(`^([1-9][0-9]{0,5})([a-z]+)$`)
	// units are in falling order, so that a period is spelt in the largest that fits.
	units = []struct {
		name string
		Period
	}{{"y", Period{0, 12}}, {"mo", Period{0, 1}}, {"w", Period{week, 0}}, {"d", Period{day, 0}}, {"h", Period{hour, 0}}, {"m", Period{60, 0}}, {"s", Period{1, 0}}}
)

// parsePeriod reads a number and a unit, or all.
func parsePeriod(text string) (Period, error) {
	if text == "all" {
		return Period{}, nil
	}
	if match := periodForm.FindStringSubmatch(text); match != nil {
		n, _ := strconv.ParseInt(match[1], 10, 64)
		for _, unit := range units {
			if unit.name == match[2] {
				return Period{n * unit.seconds, n * unit.months}, nil
			}
		}
	}
	return Period{}, fmt.Errorf("%q is not a length of windows (try 30s, 1m, 1h, 1d, 1w, 1mo, 1y or all)", text)
}

func (p Period) String() string {
	for _, unit := range units {
		if size, of := p.seconds+p.months, unit.seconds+unit.months; !p.isAll() && (p.months > 0) == (unit.months > 0) && size%of == 0 {
			return strconv.FormatInt(size/of, 10) + unit.name
		}
	}
	return "all"
}

func (p Period) isAll() bool { return p == Period{} }

// span is from one time to before another, in seconds since 1970.
type span struct{ start, end int64 }

var allTime = span{math.MinInt64, math.MaxInt64}

func (s span) holds(at int64) bool { return s.start <= at && at < s.end }

func floorTo(n, step int64) int64 { return n - (n%step+step)%step }

// around returns the window that holds a time.
func (p Period) around(at int64) span {
	switch {
	case p.isAll():
		return allTime
	case p.months > 0:
		year, month, _ := time.Unix(at, 0).UTC().Date()
		first := floorTo(int64(year)*12+int64(month)-1, p.months)
		startOf := func(months int64) int64 { return time.Date(0, time.Month(months+1), 1, 0, 0, 0, 0, time.UTC).Unix() }
		return span{startOf(first), startOf(first + p.months)}
	}
	start := floorTo(at-p.origin(), p.seconds) + p.origin()
	return span{start, start + p.seconds}
}

func (p Period) origin() int64 {
	if p.seconds%week == 0 {
		return firstMonday
	}
	return 0
}

// divides reports whether each window of other is made of whole windows of p.
func (p Period) divides(other Period) bool {
	switch {
	case other.isAll() || p.isAll():
		return other.isAll()
	case p.months > 0:
		return other.months > 0 && other.months%p.months == 0
	case other.months > 0:
		return day%p.seconds == 0
	}
	return other.seconds%p.seconds == 0 && (other.origin()-p.origin())%p.seconds == 0
}
