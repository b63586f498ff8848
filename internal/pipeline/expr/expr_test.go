package expr

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// evaluate returns as text the result for a row of cells, or the error.
func evaluate(source string, cells map[string]string) string {
	e, err := Compile(source, nil)
	if err != nil {
		return "syntax: " + err.Error()
	}

	numbers := types.Converter{Column: batcher.Column{Type: batcher.TypeDecimal}, Declared: true}
	f := Frame{Rules: new(columns.Rules), Numbers: numbers}
	values := make([]batcher.Value, len(e.Names))
	for i, name := range e.Names {
		if text, ok := cells[name]; ok {
			values[i] = batcher.DataValue(batcher.Cell, []byte(text))
		}
		f.Places = append(f.Places, columns.Place{i})
	}
	var b batcher.Batch
	b.Add(1, nil, values...)
	switch v, err := e.Value(&f, b.Rows[0]); {
	case err != nil:
		return "error: " + err.Error()
	case v.Kind == batcher.Null:
		return "NULL"
	case v.Kind == batcher.Absent:
		return "absent"
	default:
		return v.String()
	}
}

var testCells = map[string]string{
	"price":      "19.90",
	"qty":        "3",
	"nine":       "9",
	"zip":        "007",
	"seven":      "7",
	"name":       " Café ",
	"none":       "",
	"word":       "n/a",
	"flag":       "yes",
	"Unit Price": "2",
	"doc":        `{"size":{"w":1.50},"tags":["a","b"]}`,
	"day":        "5 Mar 2024",
	"d":          "2024-01-02",
	"slashed":    "01/02/2024",
	"compact":    "20240102",
	"wrong":      "2023-02-30",
	"local":      "2024-01-31 18:00",
	"zoned":      "2024-01-31T23:30:00.25-05:00",
	"utc":        "2024-02-01T04:00:00Z",
	"evening":    "2 Jan 2024 6:00 PM",
	"cost":       "$19.90",
}

// checkResults evaluates each expression on testCells. Of a syntax error, only the start need be given.
func checkResults(t *testing.T, results map[string]string) {
	t.Helper()
	for source, want := range results {
		got := evaluate(source, testCells)
		if strings.HasPrefix(want, "syntax") && strings.HasPrefix(got, want) {
			continue
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	checkResults(t, map[string]string{
		"price * qty":                    "59.70",
		"0.1 + 0.2":                      "0.3",
		"-price":                         "-19.90",
		"qty - 3.5":                      "-0.5",
		"price % 4":                      "3.90",
		"1.1 ** 2":                       "1.21",
		"2 ^ -2":                         "0.25",
		"price / 8":                      "2.4875",
		"1 / 3":                          "0.333333333333333",
		"20 / 3":                         "6.66666666666667",
		"6 / qty":                        "2",
		"1 / 0":                          "error: division by zero",
		"0.12345678901234567890123 * 10": "1.23456789012345678901230",
		"999999999999999999 + 1":         "1000000000000000000",
		"1e3 + 1":                        "1001",
		"10 / 3 * 1.19":                  "3.96666666666666",
		`(let qty = 1; qty) + qty`:       "4",
		"10 ** 5000":                     "error: 5000 is not a whole number of at most 1000",
		"round(2.675, 2)":                "2.68",
		"round(-2.5)":                    "-3",
		"round(1250, -2)":                "1300",
		"floor(-1.2)":                    "-2",
		"ceil(1.2)":                      "2",
		"int(-1.7)":                      "-1",
		"abs(-1.50)":                     "1.50",
		"min(price, qty, 5)":             "3",
		"max(zip, 1)":                    "7",
	})
}

func TestComparisons(t *testing.T) {
	checkResults(t, map[string]string{
		"nine > 10":           "false",
		`nine > "10"`:         "true",
		"nine < price":        "true",
		"zip == 7":            "true",
		"zip == seven":        "false",
		"1 < qty < 5":         "true",
		"word > 1":            `error: column word: "n/a" is not a decimal`,
		"word < qty":          `error: column word: "n/a" is not a decimal`,
		"word == qty":         "false",
		"flag && qty > 1":     "true",
		"flag == false":       "false",
		"not word":            `error: column word: "n/a" is not true or false`,
		"qty in [1, 3.0]":     "true",
		`word not in ["n/a"]`: "false",
		"qty in 1..2":         "false",
		`day < "2024-03-06"`:  "true",
		`day > "2024-03-06"`:  "false",
	})
}

func TestNullsAndOmittedFields(t *testing.T) {
	checkResults(t, map[string]string{
		"none + 1":           "NULL",
		"none > 1":           "NULL",
		"not (none > 1)":     "NULL",
		`none != "a"`:        "NULL",
		"none > 1 or true":   "true",
		"none > 1 and false": "false",
		"none > 1 and true":  "NULL",
		"none == nil":        "true",
		`none == ""`:         "true",
		"qty != nil":         "true",
		"(none ?? 0) + 1":    "1",
		"none > 1 ? 1 : 2":   "2",
		`none in ["a", nil]`: "true",
		"omitted * 2":        "absent",
		"omitted ?? 5":       "5",
		`none + "x"`:         "NULL",
	})
}

func TestTextAndNestedValues(t *testing.T) {
	checkResults(t, map[string]string{
		`qty + "x"`:          "3x",
		"qty + nine":         "12",
		"string(qty) + nine": "39",
		`"n" + price * 2`:    "n39.80",
		"upper(trim(name))":  "CAFÉ",
		"len(name)":          "6",
		"trim(name)[-2:]":    "fé",
		`name | trim() | lower() | indexOf("é")`:                      "3",
		`replace(price, ".", ",")`:                                    "19,90",
		`split(word, "/")[1]`:                                         "a",
		`word matches "^n" && word contains "/" && word endsWith "a"`: "true",
		`date(day) > "2024-02-29"`:                                    "true",

		`$env["Unit Price"] * 2`:         "4",
		"doc.size.w * 2":                 "3.00",
		"doc.tags[-1]":                   "b",
		`"a" in doc.tags`:                "true",
		"len(doc.tags)":                  "2",
		"doc.nothing.deeper":             "NULL",
		"word.part":                      `error: column word: "n/a" is not a JSON object or array`,
		"let net = price / 2; net + net": "19.90",
	})
}

func TestSyntaxErrors(t *testing.T) {
	const needsQuotes = "would be read as a number (put it in quotes, and in YAML put those in single quotes)"
	checkResults(t, map[string]string{
		"price >":          "syntax: unexpected token EOF",
		"today()":          "syntax: there is no function today",
		"now()":            "syntax: now() would change every row",
		"round()":          "syntax: round cannot take 0",
		`word matches "("`: "syntax: error parsing regexp",
		"{a: 1}":           "syntax: {a: 1} cannot be used here",
		"qty > 2024-01-01": "syntax: 2024-01-01 " + needsQuotes,
		"zip == 007":       "syntax: 007 " + needsQuotes,
	})
}

func TestArithmeticIsExact(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 12))
	number := func() (string, *big.Rat) {
		whole := int64(r.Uint64()) >> r.IntN(64)
		fraction := r.Uint64() >> r.IntN(64)
		text := fmt.Sprintf("%d.%d", whole, fraction)
		if r.IntN(3) == 0 {
			text, _, _ = strings.Cut(text, ".")
		}
		exact, _ := new(big.Rat).SetString(text)
		return text, exact
	}
	for range 3000 {
		a, x := number()
		b, y := number()
		cells := map[string]string{"a": a, "b": b}
		results := map[string]*big.Rat{
			"a + b":                  new(big.Rat).Add(x, y),
			"a - b":                  new(big.Rat).Sub(x, y),
			"a * b":                  new(big.Rat).Mul(x, y),
			"b == 0 ? a : a * b / b": x,
		}
		for source, want := range results {
			text := evaluate(source, cells)
			if got, ok := new(big.Rat).SetString(text); !ok || got.Cmp(want) != 0 {
				t.Fatalf("%s with %v: got %s", source, cells, text)
			}
		}
		if got := evaluate("a + 0 < b", cells); got != fmt.Sprint(x.Cmp(y) < 0) {
			t.Fatalf("%s < %s is %s", a, b, got)
		}
	}
}
