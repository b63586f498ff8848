package jsonl

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
)

// outcomes describes what becomes of each record.
func outcomes(p parser, records []string) []string {
	var spans []cut.Span
	text := ""
	for i, record := range records {
		spans = append(spans, cut.Span{Start: len(text), End: len(text) + len(record), Line: int64(i)})
		text += record
	}
	out := batcher.New(new(batcher.Schema))
	_, _, _ = p.parse(out, []byte(text), spans) // A lenient parser has no errors.

	described := make([]string, len(records))
	for _, row := range out.Rows {
		var fields []string
		for i, name := range out.Schema.Names {
			if v := row.Value(i); v.Kind != batcher.Absent {
				fields = append(fields, fmt.Sprintf("%s=%d:%s", name, v.Kind, v))
			}
		}
		slices.Sort(fields)
		described[row.Line()] = strings.Join(fields, " ")
	}
	if rejects := out.TakeRejects(); rejects != nil {
		for _, row := range rejects.Rows {
			described[row.Line()] = row.Value(0).String()
		}
	}
	return described
}

func TestAShapeChangesNoResult(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(1+random.IntN(len(from)))] }
	value := func() string {
		return pick(
			`"x"`, "12", "123456789012", `""`, "0", "-1.5e3", "true", "null", `"a\"\u00e9"`,
			`{"id":1}`, `{"id":{"n":2}}`, `[1,{}]`, " 7 ", "01", "1.", `"`, "", `1,"a":2`,
		)
	}
	for range 3000 {
		p := parser{maxKeys: 100, lenient: true, paths: strings.Fields(pick("u.id", "", "u.id u.id.n", "a.id"))}
		if kept := pick("a", "", "u", "u.id"); kept != "" {
			p.keep = func(key string) bool { return key == kept }
		}
		records := make([]string, 12)
		for i := range records {
			form := pick(
				`{"a":%s,"u":{"id":%s,"z":%s}}`,
				`{"a": %s, "u": %s, "u.id": %s}`,
				`{"u":{"id":%s,"id":%s},"\u0061":%s}`,
			)
			records[i] = fmt.Sprintf(form, value(), value(), value()) + pick("", "", " ", "}")
		}
		for i, together := range outcomes(p, records) {
			if alone := outcomes(p, records[i:i+1])[0]; together != alone {
				t.Fatalf("%s with paths %v, after %q:\n got %s\nwant %s", records[i], p.paths, records[:i], together, alone)
			}
		}
	}
}
