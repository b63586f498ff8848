package configfile

import (
	"strings"
	"testing"

	"github.com/loader/loader/reader/formats"
)

func TestUnknownFormatsAreListedAmongOtherMistakes(t *testing.T) {
	_, err := load(t, `
mode: upsert
format: tape
footer: -1
stages:
  - filter: a
  - join: {file: b.csv, on: id, format: cards}
`, "")
	use := " (use " + strings.Join(formats.Names(), ", ") + ")"
	want := strings.Join([]string{
		`--mode cannot be "upsert" (use merge, sync, append, replace)`,
		`--format cannot be "tape"` + use,
		`stage 2: --format cannot be "cards"` + use,
		`--footer must be from 0 to 1000`,
	}, "\n")
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}
