package postgres

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Normalise has the server cast each text to the column's type and back.
func (t *table) Normalise(ctx context.Context, c batcher.Column, texts []string) ([]sink.Normalised, error) {
	given := batcher.New(nil)
	defer given.Release()
	isArray := strings.HasSuffix(c.Native, "[]")
	for _, text := range texts {
		if isArray && gjson.Valid(text) && gjson.Parse(text).IsArray() {
			text = arrayLiteral(gjson.Parse(text))
		}
		given.Add(0, nil, batcher.TextValue(text))
	}

	results := make([]sink.Normalised, len(texts))
	try := func(from, to int) error { return t.roundTrip(ctx, c, given.Rows[from:to], results[from:to]) }
	refuse := func(i int, reason *serverError) { results[i].Refusal = "is refused: " + reason.Error() }
	if err := t.tx.conn.bisect(ctx, len(texts), try, refuse); err != nil {
		return nil, err
	}
	refuseMisreadTimes(c, texts, results)
	return results, nil
}

// widerTypes can hold what the parsers of these types cut silently.
var widerTypes = map[string]string{
	`"char"`:             "text",
	"name":               "text",
	"date[]":             "timestamp[]",
	"real[]":             "numeric[]",
	"double precision[]": "numeric[]",
}

// parserCodes are what some types give for bad input in place of a data exception: a syntax error (tsquery, ltree), an
// internal one (hstore, PostGIS), or a name that is malformed, too long or unknown (regclass and its like).
var parserCodes = []string{"42601", "XX000", "42602", "42622", "42P01", "42704"}

// roundTrip fills a result for each row, whose one value is a text.
func (t *table) roundTrip(ctx context.Context, c batcher.Column, rows []batcher.Row, results []sink.Normalised) error {
	input := newArrays(t, len(rows))
	whole := input.addColumn(rows, 0, c)
	fitted := whole + "::" + c.Native
	isExact := "true"
	if wider, ok := widerTypes[c.Native]; ok {
		isExact = fmt.Sprintf("%s::text::%s = k.c0::%[2]s", fitted, wider)
	} else if t.baseType(c) != c.Native {
		isExact = fitted + " = " + whole
	}

	out := batcher.New(nil)
	defer out.Release()
	statement := fmt.Sprintf("SELECT k.place, %s::text, %s FROM %s", fitted, isExact, input.source())
	if _, err := input.run(ctx, statement, []batcher.Kind{batcher.Text, batcher.Boolean}, out); err != nil {
		if e, ok := errors.AsType[*serverError](err); ok && slices.Contains(parserCodes, e.code) {
			e.code = codeInvalidText
		}
		return err
	}

	for _, row := range out.Rows {
		result := sink.Normalised{Value: batcher.TextValue(row.Value(0).String())}
		if !isTrue(row.Value(1)) {
			result.Refusal = fmt.Sprintf("does not fit %s without being rounded or cut", c.Native)
		}
		results[row.Line()] = result
	}
	return nil
}

var (
	clockType     = regexp.MustCompile(`^time(\(\d\))? without time zone$`)
	plainClock    = regexp.MustCompile(`(?i)^ *[0-9:.]+ *([ap]m)? *$`)
	dateType      = regexp.MustCompile(`^(date|timestamp|ts(tz)?(multi)?range)`)
	ambiguousDate = regexp.MustCompile(`(^|[^0-9:-])[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2}`)
)

// refuseMisreadTimes refuses dates and times that the server accepts, but may not read as they were meant.
func refuseMisreadTimes(c batcher.Column, texts []string, results []sink.Normalised) {
	holdsDates := dateType.MatchString(c.Native)
	holdsClock := clockType.MatchString(c.Native)
	for i, text := range texts {
		switch {
		case holdsDates && ambiguousDate.MatchString(text):
			results[i].Refusal = "has a date that the server might read in another order (write it as YYYY-MM-DD)"
		case holdsClock && !plainClock.MatchString(text):
			results[i].Refusal = "is not a time of day alone: a date or an offset would be cut"
		}
	}
}

// arrayLiteral spells a JSON array as PostgreSQL spells arrays.
func arrayLiteral(array gjson.Result) string {
	var elements []string
	for _, element := range array.Array() {
		elements = append(elements, elementLiteral(element))
	}
	return "{" + strings.Join(elements, ",") + "}"
}

var elementEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func elementLiteral(element gjson.Result) string {
	switch {
	case element.IsArray():
		return arrayLiteral(element)
	case element.Type == gjson.Null:
		return "NULL"
	case element.Type == gjson.String:
		return `"` + elementEscaper.Replace(element.Str) + `"`
	default:
		return `"` + elementEscaper.Replace(element.Raw) + `"`
	}
}
