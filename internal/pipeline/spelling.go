package pipeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// sideSpelling reads the cells of a join's side by that side's own rules. Once they
// are in our rows they are read by ours, under which 2.400 may be another number.
type sideSpelling struct {
	side       *Pipeline
	profiler   *columns.Profiler
	converters []*types.Converter // by field; nil where a cell means the same to both
}

func newSideSpelling(side *Pipeline) *sideSpelling {
	return &sideSpelling{side: side, profiler: columns.NewProfiler(side.Rules, 1)}
}

func (s *sideSpelling) profile(b *batcher.Batch) (*batcher.Batch, error) {
	fields := make([]int, len(b.Schema.Names))
	for i := range fields {
		fields[i] = i
	}
	s.profiler.Add(0, b.Rows, s.profiler.Undecided(0, fields, func(int) bool { return true }), func(batcher.Row) bool { return true })
	return b, nil
}

// mayHaveComma reports whether a pipeline's numbers could have a decimal comma. Its first file must have been opened.
func (p *Pipeline) mayHaveComma() bool {
	return p.Rules.Decimal == ',' || len(p.Tallies) > 1 || cmp.Or(p.Reader.Files()[0].Delimiter, ',') != ','
}

// settle picks a converter for each of the added fields that needs one.
func (s *sideSpelling) settle(ours *Pipeline, fields []columns.Field, added []int) {
	rules, file := s.side.Rules, s.side.Reader.Files()[0]
	marks := s.profiler.Marks(0, file, ours.Rules.Decimal, func(int) batcher.Type { return "" })
	marksDiffer := ours.mayHaveComma() || s.side.mayHaveComma() || rules.Decimal != 0
	s.converters = make([]*types.Converter, len(fields))
	var notes []string
	for _, field := range added {
		profile, declared := s.profiler.Profile(0, field), rules.TypeOf(fields, field)
		spelling := marks.Spelling(profile)
		spelling.Dates = cmp.Or(rules.Dates, profile.DateFormat(ours.Rules.Dates))
		kind := cmp.Or(declared, profile.Infer(spelling, batcher.Column{}).Type)
		dated := slices.Contains([]batcher.Type{batcher.TypeDate, batcher.TypeTimestamp, batcher.TypeTimestampTZ}, kind)
		switch grouped := profile.Grouped(spelling); {
		case declared != "", dated && rules.Dates.Order != "", marksDiffer && (kind == batcher.TypeDecimal || kind == batcher.TypeInteger && grouped):
			s.converters[field] = &types.Converter{Column: batcher.Column{Name: fields[field].Name, Type: kind, StoresAsGiven: true}, Spelling: spelling, Declared: declared != ""}
			if grouped && rules.Decimal == 0 && types.IsNumeric(kind) {
				notes = append(notes, columns.GroupsNote(file, fields[field].Name, spelling))
			}
		case marksDiffer && file.Format == reader.CSV && profile.Unsettled(spelling):
			notes = append(notes, fmt.Sprintf("%s: nothing in it settles what . and , mean in column %s, so the file that it joins decides (give the join a decimal of its own)", file.Name, fields[field].Name))
		}
	}
	s.side.remarks = append(s.side.remarks, func() []string { return notes })
}

// value returns a field of one of the side's rows, spelt so that no other rules can misread it.
func (s *sideSpelling) value(row batcher.Row, field int, scratch *[]byte) (batcher.Value, error) {
	v := row.Value(field)
	switch {
	case s == nil:
		return v, nil
	case s.side.Rules.IsNull(v):
		return batcher.Value{Kind: batcher.Null}, nil
	case s.converters[field] == nil || !s.side.Rules.HasValue(v):
		return v, nil
	}
	c := s.converters[field]
	converted, err := c.Convert(v, scratch)
	if err != nil {
		return v, s.side.ErrorAt(nil, row.Line(), fmt.Errorf("column %s: %q %w", c.Column.Name, types.Excerpt(v), err))
	}
	if converted.Kind == batcher.Integer { // as JSON has it, which is what later stages expect
		converted = batcher.DataValue(batcher.Number, converted.AppendText(*scratch)[len(*scratch):])
	}
	return converted, nil
}
