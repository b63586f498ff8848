package distinct

import (
	"testing"
	"time"
)

func TestTheWindowAroundATime(t *testing.T) {
	at := time.Date(2024, time.February, 29, 23, 59, 59, 0, time.UTC).Unix()
	cases := []struct{ text, name, start, end string }{
		{"120s", "2m", "2024-02-29T23:58:00Z", "2024-03-01T00:00:00Z"},
		{"7d", "1w", "2024-02-26T00:00:00Z", "2024-03-04T00:00:00Z"},
		{"3mo", "3mo", "2024-01-01T00:00:00Z", "2024-04-01T00:00:00Z"},
		{"24mo", "2y", "2024-01-01T00:00:00Z", "2026-01-01T00:00:00Z"},
	}
	for _, c := range cases {
		period := must(parsePeriod(c.text))
		if period.String() != c.name {
			t.Errorf("%s: got the name %s, want %s", c.text, period, c.name)
		}
		start := formatTime(period.around(at).start)
		end := formatTime(period.around(at).end)
		if start != c.start || end != c.end {
			t.Errorf("%s: got %s to %s, want %s to %s", c.text, start, end, c.start, c.end)
		}
	}
}

func TestPeriodsThatCannotBeRolledUp(t *testing.T) {
	cases := []struct{ from, to string }{{"1w", "1mo"}, {"7m", "1h"}, {"2mo", "3mo"}, {"1mo", "31d"}, {"7h", "1w"}}
	for _, c := range cases {
		from := must(parsePeriod(c.from))
		to := must(parsePeriod(c.to))
		if from.divides(to) {
			t.Errorf("%s cannot be rolled up to %s", c.from, c.to)
		}
	}
}
