package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

var (
	numeric      = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)
	plainDecimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)
)

// Respell deals with columns of no declared type, which keep what they are
// given, and of unknown ones, which turn anything that looks like a number into one.
func (*transaction) Respell(_ context.Context, c batcher.Column, texts []string) ([]sink.Respelt, error) {
	converts := c.Narrows && !strings.EqualFold(c.Native, "ANY")
	results := make([]sink.Respelt, len(texts))
	for i, text := range texts {
		n, intErr := strconv.ParseInt(text, 10, 64)
		f, _ := strconv.ParseFloat(text, 64)
		shortest := text
		if converts {
			shortest = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		switch {
		case intErr == nil && strconv.FormatInt(n, 10) == text:
			results[i].Value = batcher.IntegerValue(n)
		case plainDecimal.MatchString(text) && batcher.FloatValue(f).String() == shortest:
			results[i].Value = batcher.FloatValue(f)
		case converts && numeric.MatchString(text):
			results[i].Refusal = fmt.Sprintf("would be turned into a different number by a column of type %s", c.Native)
		default:
			results[i].Value = batcher.TextValue(text)
		}
	}
	return results, nil
}
