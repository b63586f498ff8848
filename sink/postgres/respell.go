package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (tx *transaction) Respell(ctx context.Context, c batcher.Column, texts []string) ([]sink.Respelt, error) {
	given := batcher.New(nil)
	defer given.Release()
	for _, text := range texts {
		if strings.HasSuffix(c.Native, "[]") && gjson.Valid(text) && gjson.Parse(text).IsArray() {
			text = arrayLiteral(gjson.Parse(text))
		}
		given.Add(0, nil, batcher.TextValue(text))
	}
	results := make([]sink.Respelt, len(texts))
	err := tx.inParts(ctx, len(texts), func(from, to int) error {
		a, out := arrays{tx: tx, rows: given.Rows[from:to]}, batcher.New(nil)
		defer out.Release()
		whole, exact := a.column(0, c), "true"
		fitted := whole + "::" + c.Native
		if wide, ok := widerTypes[c.Native]; ok {
			exact = fmt.Sprintf("%s::text::%s = k.c0::%[2]s", fitted, wide)
		} else if tx.base(c) != c.Native {
			exact = fitted + " = " + whole
		}
		statement := fmt.Sprintf("SELECT k.place, %s::text, %s FROM %s", fitted, exact, a.source())
		_, err := a.run(ctx, statement, []batcher.Kind{batcher.Text, batcher.Boolean}, out)
		for _, row := range out.Rows {
			result := &results[from+int(row.Line())]
			if *result = (sink.Respelt{Value: batcher.TextValue(row.Value(0).String())}); row.Value(1).Int() == 0 {
				result.Refusal = fmt.Sprintf("does not fit %s without being rounded or cut", c.Native)
			}
		}
		if e, ok := errors.AsType[serverError](err); ok && e.Code == "42601" { // some types call bad input a syntax error
			e.Code = "22P02"
		}
		return err
	}, func(i int, reason string) { results[i].Refusal = "is refused: " + reason })
	dates, clock := holdsDates.MatchString(c.Native), holdsClock.MatchString(c.Native)
	for i, text := range texts {
		switch {
		case dates && unorderedDate.MatchString(text):
			results[i].Refusal = "has a date that the server might read in another order (write it as YYYY-MM-DD)"
		case clock && !plainClock.MatchString(text):
			results[i].Refusal = "is not a time of day alone: a date or an offset would be cut"
		}
	}
	return results, err
}

// widerTypes can hold what the parsers of these types cut without a word.
var widerTypes = map[string]string{
	`"char"`: "text", "name": "text", "date[]": "timestamp[]", "real[]": "numeric[]", "double precision[]": "numeric[]",
}

var (
	holdsClock    = regexp.MustCompile(`^time(\(\d\))? without time zone$`)
	plainClock    = regexp.MustCompile(`(?i)^ *[0-9:.]+ *([ap]m)? *$`)
	holdsDates    = regexp.MustCompile(`^(date|timestamp|ts(tz)?(multi)?range)`)
	unorderedDate = regexp.MustCompile(`(^|[^0-9:-])[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}`)
)

// arrayLiteral spells a JSON array as PostgreSQL spells arrays.
func arrayLiteral(array gjson.Result) string {
	var elements []string
	for _, element := range array.Array() {
		text := element.Raw
		switch {
		case element.IsArray():
			elements = append(elements, arrayLiteral(element))
			continue
		case element.Type == gjson.Null:
			elements = append(elements, "NULL")
			continue
		case element.Type == gjson.String:
			text = element.Str
		}
		elements = append(elements, `"`+elementEscaper.Replace(text)+`"`)
	}
	return "{" + strings.Join(elements, ",") + "}"
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
