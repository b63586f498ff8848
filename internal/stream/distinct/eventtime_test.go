package distinct

import (
	"errors"
	"testing"

	"github.com/loader/loader/internal/schema/types"
)

func TestEventTimes(t *testing.T) {
	cases := []struct {
		text     string
		seconds  int64
		warnings timeWarnings
		err      error
	}{
		{text: "1700000059", seconds: 1700000059},
		{text: "1700000059999", seconds: 1700000059},
		{text: "1700000059.99999999", seconds: 1700000059},
		{text: "1.7e9", seconds: 1700000000},
		{text: "1.7E12", seconds: 1700000000},
		{text: "-0.5", seconds: -1},
		{text: " 60 ", seconds: 60},
		{text: "1970-01-01T01:00:59.999+01:00", seconds: 59},
		{text: "1970-01-01 00:01:00Z", seconds: 60},
		{text: "1970-01-01t00:00:60z", seconds: 59},
		{text: "1970-01-02", seconds: 86400, warnings: noOffset},
		{text: "20260301", seconds: 20260301, warnings: likeDate},
		{text: "202603010800", seconds: 202603010, warnings: likeDate},
		{text: "20261301", seconds: 20261301},
		{text: "1700000059999999", err: errTooLarge},
		{text: "1e400", err: errNoTime},
		{text: "NaN", err: errNoTime},
		{text: "01/02/2024", err: errNoTime},
		{text: "2024-02-30T00:00:00Z", err: errNoTime},
	}
	for _, c := range cases {
		seconds, warnings, err := eventTime([]byte(c.text), types.DateFormat{})
		if seconds != c.seconds || warnings != c.warnings || !errors.Is(err, c.err) {
			t.Errorf("got %d, warnings %b and error %v, want %+v", seconds, warnings, err, c)
		}
	}
}
