package columns

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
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
	r := &Rules{Nulls: in.Null, Decimal: byte(in.Decimal)}
	var err error
	if r.Dates, err = types.ParseDateFormat(in.DateFormat); err != nil {
		return nil, fault.Usage("--date-format: %w", err)
	}
	for _, text := range in.Column {
		colon := strings.LastIndex(text, ":")
		d := Declaration{text[:max(colon, 0)], batcher.Type(strings.ToLower(text[colon+1:]))}
		if d.Name == "" || !slices.Contains(declarable, d.Type) {
			return nil, fault.Usage("--column %s: write NAME:TYPE, with a type from %s", text, strings.Trim(fmt.Sprint(declarable), "[]"))
		}
		r.Declared = append(r.Declared, d)
	}
	return r, nil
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

// Profiler sums up the values of each field in each file. It is safe for concurrent use.
type Profiler struct {
	rules *Rules
	mu    sync.Mutex
	files [][]types.Profile
}

// NewProfiler returns a profiler for this many files.
func NewProfiler(rules *Rules, files int) *Profiler {
	return &Profiler{rules: rules, files: make([][]types.Profile, files)}
}

// Add profiles the given fields, in rising order, of a file's rows for which counts is true.
func (p *Profiler) Add(file int, rows []batcher.Row, fields []int, counts func(batcher.Row) bool) {
	if len(fields) == 0 {
		return
	}
	profiles := make([]types.Profile, fields[len(fields)-1]+1)
	for _, row := range rows {
		if !counts(row) {
			continue
		}
		for _, i := range fields {
			if v := row.Value(i); p.rules.HasValue(v) {
				profiles[i].Add(v, row.Line(), &p.rules.Dates)
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, i := range fields {
		p.Profile(file, i).Merge(&profiles[i])
	}
}

// Undecided returns those of the fields whose type a file's further cells could still change.
func (p *Profiler) Undecided(file int, fields []int, inferred func(field int) bool) []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(fields), func(i int) bool { return inferred(i) && p.Profile(file, i).IsText() })
}

// Profile returns what one file holds in one field.
func (p *Profiler) Profile(file, field int) *types.Profile {
	for len(p.files[file]) <= field {
		p.files[file] = append(p.files[file], types.Profile{})
	}
	return &p.files[file][field]
}

// Marks returns what a file shows about its decimal mark. Known gives the type that a field has already, or "".
func (p *Profiler) Marks(index int, file *reader.File, remembered byte, known func(field int) batcher.Type) *types.Marks {
	marks := &types.Marks{Given: p.rules.Decimal, Remembered: remembered, CommaFree: cmp.Or(file.Delimiter, ',') != ','}
	for field := range p.files[index] {
		if t := known(field); t == "" || types.IsNumeric(t) {
			marks.Learn(p.Profile(index, field), t != "")
		}
	}
	return marks
}
