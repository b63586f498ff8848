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
	looksNumeric = regexp.MustCompile(`^\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*$`)
	plainDecimal = regexp.MustCompile(`^-?(0|[1-9]\d*)\.\d+$`)
)

// Normalise deals with columns of no declared type, which keep what they are given, and with those of unknown types,
// which turn anything that looks like a number into one.
func (*table) Normalise(_ context.Context, c batcher.Column, texts []string) ([]sink.Normalised, error) {
	results := make([]sink.Normalised, len(texts))
	for i, text := range texts {
		results[i] = normalise(c, text)
	}
	return results, nil
}

// normalise makes a text a number only if that would read back the same.
func normalise(c batcher.Column, text string) sink.Normalised {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(n, 10) == text {
		return sink.Normalised{Value: batcher.IntegerValue(n)}
	}

	converts := c.CoercesNumbers && !strings.EqualFold(c.Native, "ANY")
	if plainDecimal.MatchString(text) {
		// A column that converts could not keep trailing zeros in any case.
		shortest := text
		if converts {
			shortest = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if f, err := strconv.ParseFloat(text, 64); err == nil && batcher.FloatValue(f).String() == shortest {
			return sink.Normalised{Value: batcher.FloatValue(f)}
		}
	}

	if converts && looksNumeric.MatchString(text) {
		refusal := fmt.Sprintf("would be turned into a different number by a column of type %s", c.Native)
		return sink.Normalised{Refusal: refusal}
	}
	return sink.Normalised{Value: batcher.TextValue(text)}
}
