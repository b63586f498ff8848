package reader_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/loader/loader/reader"
)

// readCheaply reads a text, and fails the test if that allocates 20 times the text's size.
// The growing of buffers and the copies that readAll makes come to about 11 times.
func readCheaply(t *testing.T, text string, options reader.Options) (result, error) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got, err := readAll(strings.NewReader(text), options)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 20*uint64(len(text)) {
		t.Errorf("%.20q: reading %d bytes allocated %d", text, len(text), used)
	}
	return got, err
}

func objectWithKeys(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, `,"%x":%d`, i, i%10)
	}
	return "{" + text.String()[1:] + "}"
}

func TestARecordOfMillionsOfCellsIsRefusedWithoutSplittingIt(t *testing.T) {
	cells := "x" + strings.Repeat(",", 4_000_000) + "\n"
	keys := objectWithKeys(400_000)
	for _, c := range []struct {
		text, place string
		options     reader.Options
	}{
		{text: cells, place: ":1:"},
		{text: cells, place: ":1:", options: reader.Options{NoHeader: true}},
		{text: "a,b\n1,2\n" + cells + "3,4\n", place: ":3:"},
		{text: "a,b\n1,2\n" + cells[1:], place: ":3:"},
		{text: "a,b\n1,2\n" + strings.Repeat(`"",`, 1_500_000), place: ":3:"},
		{text: "{}\n" + keys, place: ":2:"},
		{text: "[{},\n" + keys + "]", place: ":2:"},
	} {
		_, err := readCheaply(t, c.text, c.options)
		if !errors.Is(err, reader.ErrTooManyColumns) || !strings.Contains(err.Error(), c.place) {
			t.Errorf("%.20q: got %v", c.text, err)
		}
	}
}

func TestALongRecordWithinTheLimitsIsRead(t *testing.T) {
	commas := strings.Repeat(",", 4_000_000)
	for text, want := range map[string]string{
		"a,b\n1,2\n3,4,\"" + strings.Repeat("\n", 4_000_000) + `"`:                 "1 rows and 1 rejects",
		"a,b\n1,2\n3,\"" + commas + "\"\n":                                         "2 rows and 0 rejects",
		"a,b\n1,2\n3," + commas[:20_000] + "\n4," + strings.Repeat("x", 4_000_000): "2 rows and 1 rejects",
		"{}\n{" + strings.Repeat(`"a":1,`, 700_000) + `"a":1}`:                     "1 rows and 1 rejects",
		"{}\n" + `{"a":` + objectWithKeys(400_000) + "}":                           "2 rows and 0 rejects",
	} {
		options := reader.Options{Paths: []string{"a.ffff"}, Keep: func(string) bool { return false }}
		read, err := readCheaply(t, text, options)
		if got := fmt.Sprintf("%d rows and %d rejects", len(read.Rows), len(read.Rejects)); err != nil || got != want {
			t.Errorf("%.20q: got %s and %v, want %s", text, got, err, want)
		}
	}
}
