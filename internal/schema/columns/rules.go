package columns

import (
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
)

// Rules is what the user has said about values.
type Rules struct {
	Nulls    []string
	Decimal  byte
	Dates    types.DateFormat
	Declared []Declaration
}

// Declaration is a --column.
type Declaration struct {
	Name string
	Type batcher.Type
}

var declarable = []batcher.Type{
	batcher.TypeText, batcher.TypeInteger, batcher.TypeDecimal, batcher.TypeBoolean,
	batcher.TypeDate, batcher.TypeTimestamp, batcher.TypeTimestampTZ, batcher.TypeJSON,
}

// NewRules checks the settings.
func NewRules(in config.Input) (*Rules, error) {
	dates, err := types.ParseDateFormat(in.DateFormat)
	if err != nil {
		return nil, fault.Usage("--date-format: %w", err)
	}

	rules := &Rules{Nulls: in.Null, Decimal: byte(in.Decimal), Dates: dates}
	for _, text := range in.Column {
		declaration, err := parseDeclaration(text)
		if err != nil {
			return nil, err
		}
		rules.Declared = append(rules.Declared, declaration)
	}
	return rules, nil
}

func parseDeclaration(text string) (Declaration, error) {
	colon := strings.LastIndex(text, ":")
	declared := batcher.Type(strings.ToLower(text[colon+1:]))
	if colon <= 0 || !slices.Contains(declarable, declared) {
		choices := strings.Trim(fmt.Sprint(declarable), "[]")
		return Declaration{}, fault.Usage("--column %s: write NAME:TYPE, with a type from %s", text, choices)
	}
	return Declaration{Name: text[:colon], Type: declared}, nil
}

// TypeOf returns the type declared for a field, or "".
func (r *Rules) TypeOf(fields []Field, field int) batcher.Type {
	for _, d := range slices.Backward(r.Declared) {
		if Find(fields, d.Name) == field {
			return d.Type
		}
	}
	return ""
}

// IsNull reports whether v is one of the user's spellings of NULL.
func (r *Rules) IsNull(v batcher.Value) bool { return len(r.Nulls) > 0 && r.spellsNull(v) }

func (r *Rules) spellsNull(v batcher.Value) bool {
	for _, spelling := range r.Nulls {
		if v.Kind < batcher.JSON && string(types.Trim(v.Data())) == spelling {
			return true
		}
	}
	return false
}

// HasValue reports whether v is neither missing, an empty cell nor a spelling of NULL.
func (r *Rules) HasValue(v batcher.Value) bool {
	return !v.Missing() && (v.Kind != batcher.Cell || v.Len() > 0) && !r.IsNull(v)
}
