package expr

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

const unknownOrder = `error: column slashed: "01/02/2024" does not fit a known order of day and month, ` +
	"or length of year (give it with --date-format, as in DD/MM/YYYY or DD.MM.YY)"

func TestADateMovesByDays(t *testing.T) {
	checkResults(t, map[string]string{
		"date(d) + 30":                          "2024-02-01",
		"30 + date(d)":                          "2024-02-01",
		"date(d) - 2":                           "2023-12-31",
		"date(d) + -2.0":                        "2023-12-31",
		"date(day) - qty * 2":                   "2024-02-28",
		"date(compact) + qty":                   "2024-01-05",
		"d + 30":                                "2024-02-01",
		"day - qty + 1":                         "2024-03-03",
		`"2024-02-28" + 1`:                      "2024-02-29",
		"local + 1":                             "2024-02-01 18:00",
		"zoned + 29":                            "2024-02-29T23:30:00.25-05:00",
		"evening + 1":                           "2024-01-03T18:00:00",
		"(qty > 1 ? date(d) : date(day)) + 1":   "2024-01-03",
		`(qty > 1 ? date(d) : "never") + 1`:     "2024-01-03",
		"(date(none) ?? d) + 1":                 "2024-01-03",
		`(none ?? "2024-01-01") + 1`:            "2024-01-02",
		"let due = date(d) + 30; due + 1":       "2024-02-02",
		"max(d, day) + 1":                       "2024-03-06",
		`min(date(day), "2024-03-01", d + 365)`: "2024-03-01",
		"date(none) + 30":                       "NULL",
		"date(d) + none":                        "NULL",
		"date(omitted) + 30":                    "absent",
		`"due " + (d + 30)`:                     "due 2024-02-01",
		`date(d) + 30 + "/" + qty`:              "2024-02-01/3",
		"(d + 30)[:7]":                          "2024-02",
	})
}

func TestDatesSubtractToDays(t *testing.T) {
	checkResults(t, map[string]string{
		"date(day) - date(d)":         "63",
		"d - day":                     "-63",
		`"2025-01-02" - d`:            "366",
		"(day - d) / 7":               "9",
		"date(day) - d > 60":          "true",
		"local - d":                   "29.75",
		`utc - "2024-01-31T22:00+02"`: "0.333333333333333",
		`"9999-12-31" - "0001-01-01"`: "3652058",
		"date(d) - date(none)":        "NULL",
		"date(d) + (date(day) - d)":   "2024-03-05",
		"date(day) - (day - d) == d":  "true",
		"date(day) - qty - date(day)": "-3",
	})
}

func TestNonsenseWithDatesIsAnError(t *testing.T) {
	const notANumber = `"2024-01-02" is a date, which can only be compared, subtracted from another, or moved by days`
	checkResults(t, map[string]string{
		"d + day": "error: the dates 2024-01-02 and 2024-03-05 cannot be added " +
			"(add a number of days, or subtract them)",
		"utc - d": "error: the time from 2024-01-02 to 2024-02-01T04:00:00Z is not known, " +
			"since only one of them has an offset",
		"30 - date(d)":     "error: the date 2024-01-02 cannot be subtracted from a number",
		"date(d) + 1.5":    "error: 1.5 is not a whole number of days by which 2024-01-02 can be moved",
		`"9999-12-31" + 1`: "error: 9999-12-31 moved by 1 days is outside the years 1 to 9999",
		"d - 1e17":         "error: 2024-01-02 moved by 100000000000000000 days is outside the years 1 to 9999",
		"date(d) + word":   `error: column word: "n/a" is not a decimal`,
		"wrong + 1":        `error: "2023-02-30" is not a date`,
		"slashed + 1":      unknownOrder,
		"date(local) + 1":  `error: column local: "2024-01-31 18:00" is not a date: its time would be cut`,
		"date(d) * 2":      "error: " + notANumber,
		"2 / d":            "error: column d: " + notANumber,
		"-d":               "error: column d: " + notANumber,
		"round(d)":         "error: column d: " + notANumber,
		"float(d)":         "error: column d: " + notANumber,
		"d > 5":            "error: 2024-01-02 and 5 cannot be compared, since only one of them is a date",
		"max(1, d)":        "error: 2024-01-02 and 1 cannot be compared, since only one of them is a date",
		"date(d) > 5":      `error: "5" is not a date`,
		"name[d:]":         "error: 2024-01-02 is not a whole number of at most 2147483647",
	})
}

func TestDatesCompareInTheOrderOfTime(t *testing.T) {
	checkResults(t, map[string]string{
		"day > d + 70":                    "false",
		`day < date("2024-10-01")`:        "true",
		"evening < local":                 "true",
		"day > local":                     "true",
		"zoned > utc":                     "true",
		`utc == "2024-02-01 06:00+02:00"`: "true",
		`local > "2024-01-31T09:00"`:      "true",
		`zoned < "2024-02-01"`:            "true",
		`zoned > "2024-01-31 23:30"`:      "true",
		`d == "2024-01-02T00:00:00"`:      "true",
		`d + 30 in "2024-02-01"..day`:     "true",
		`day in ["2024-03-05"]`:           "true",
		`compact > "2024-01-01"`:          "true",
		`date(day) >= "2024-03"`:          "true",
		`date(day) == "never"`:            "false",
		`date(day) > "29 Feb 2024"`:       "true",
		`wrong < "2023-03-01"`:            "true",
		"slashed == slashed":              "true",
		"d == word":                       "false",
		"slashed < day":                   unknownOrder,
		"date(d) < slashed":               unknownOrder,
		"d < word":                        `error: column word: "n/a" is not a date`,
		`"2024-01-02 11:00 AM" < evening`: "true",

		`"2024-01-02 12:30 AM" < "2024-01-02 01:30 AM"`: "true",
	})
}

func TestTextThatMayBeMeantAsASumIsNotJoined(t *testing.T) {
	doubt := func(a, b string) string {
		const remedy = "write float(x) for a number, date(x) for a date, or string(x) to join text"
		return fmt.Sprintf("error: %q and %q could be added or joined (%s)", a, b, remedy)
	}
	checkResults(t, map[string]string{
		"trim(d) + 30":                      doubt("2024-01-02", "30"),
		"local[:10] + 30":                   doubt("2024-01-31", "30"),
		"trim(d) + trim(qty)":               doubt("2024-01-02", "3"),
		`date(d) + "30"`:                    doubt("2024-01-02", "30"),
		`replace(cost, "$", "") + 1`:        doubt("19.90", "1"),
		`qty + replace(cost, "$", "")`:      doubt("3", "19.90"),
		"trim(price) + trim(qty)":           doubt("19.90", "3"),
		`(qty ?? "0") + 1`:                  doubt("3", "1"),
		`float(replace(cost, "$", "")) + 1`: "20.90",
		"date(local[:10]) + 30":             "2024-03-01",
		"string(date(d)) + 30":              "2024-01-0230",
		"d[:4] + qty[:1]":                   "20243",
		"upper(word) + 1":                   "N/A1",
		`"1" + qty + nine`:                  "139",
		`replace(cost, "$", "") > nine`:     "true",
		"string(price) > nine":              "false",
		"lower(word) > nine":                "true",
	})
}

func TestDateArithmeticAgreesWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 13))
	for range 2000 {
		start := time.Date(1500+r.IntN(7000), 1, r.IntN(366), 0, 0, 0, 0, time.UTC)
		days := r.IntN(800_000) - 400_000
		end := start.AddDate(0, 0, days).Format(time.DateOnly)
		cells := map[string]string{"start": start.Format("2 Jan 2006"), "days": fmt.Sprint(days), "end": end}

		got := evaluate(`(start + days) + " " + (end - start) + " " + (start < end)`, cells)
		if want := fmt.Sprint(end, " ", days, " ", days > 0); got != want {
			t.Fatalf("with %v: got %s, want %s", cells, got, want)
		}
	}
}
