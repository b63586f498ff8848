package load

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// settleColumns gives each field its column and type, and each file its way of spelling the field's values.
func (p *plan) settleColumns(ctx context.Context, l *layout) error {
	files := p.pipe.Reader.Files()
	p.result.Undo.Spellings = p.memory.Spellings()
	marks := make([]*types.Marks, len(files))
	for i, f := range files {
		marks[i] = p.profiler.Marks(i, f, p.rememberedMark(), func(field int) batcher.Type { return l.known[field].converter.Column.Type })
		if mark := marks[i].Settled(); mark != 0 {
			p.memory.Decimal = string(rune(mark))
		}
		if marks[i].Split() {
			p.note("%s: some columns have decimal points and others decimal commas, and each was read its own way (see --decimal and --column)", f.Name)
		}
	}
	p.converters = make([][]types.Converter, len(files))
	var added []string
	for field, f := range l.fields {
		c := &candidate{Field: f, knownField: l.known[field]}
		if part := slices.IndexFunc(l.key, func(part keyPart) bool { return part.field == field }); part >= 0 {
			c.isKey, c.converter.Spelling = true, l.key[part].converter.Spelling // the one that it was hashed with
		}
		for i := range files {
			c.addFile(p.profiler.Profile(i, field), marks[i], p.pipe.Rules.Dates)
		}
		if c.position < 0 && f.Unnamed() && c.converter.Column.Type == "" && c.all.Values() == 0 && !c.isKey {
			continue
		}
		if c.position < 0 && !p.ours() {
			return p.lacksColumn(f)
		}
		if err := p.settleType(ctx, c); err != nil {
			return err
		}
		if c.position < 0 {
			added = append(added, f.Name)
		}
		p.place(c, field)
	}
	if p.stored != nil && len(added) > 0 {
		p.noteAdded(added, l)
	}
	return nil
}

// noteAdded also names the columns that the files lack, since a renamed header shows as both.
func (p *plan) noteAdded(added []string, l *layout) {
	note := "added " + plural(int64(len(added)), "column") + ": " + strings.Join(added, ", ")
	if lacking := slices.DeleteFunc(p.userColumns(), func(name string) bool { return columns.Find(l.fields, name) >= 0 }); len(lacking) > 0 && !p.pipe.IsTopic() {
		note += "; the files lack " + columns.Quoted(lacking)
	}
	p.noteIfDone("%s", note)
}

// candidate is a field on its way to a column.
type candidate struct {
	columns.Field
	knownField
	isKey     bool
	profiles  []*types.Profile // by file
	spellings []types.Spelling
	all       types.Profile
}

func (c *candidate) addFile(profile *types.Profile, marks *types.Marks, given types.DateFormat) {
	spelling := c.converter.Spelling
	if !c.isKey {
		spelling = marks.Spelling(profile)
		spelling.Spaced = spelling.Spaced || c.converter.Spaced
		spelling.Dates = cmp.Or(given, profile.DateFormat(c.converter.Dates))
	}
	c.profiles, c.spellings = append(c.profiles, profile), append(c.spellings, spelling)
	c.all.Merge(profile)
}

func (p *plan) settleType(ctx context.Context, c *candidate) error {
	column := &c.converter.Column
	switch {
	case column.Type == "":
		*column = p.newColumn(c.Name, p.infer(c))
	case column.Type == batcher.TypeTimestamp && column.Native == "" && c.all.HasZones():
		column.Type = batcher.TypeTimestampTZ
	case column.Type == batcher.TypeInteger && !c.converter.Declared && !c.isKey && !p.pipe.IsTopic():
		for i, profile := range c.profiles {
			if profile.Widens(c.spellings[i]) {
				*column = p.newColumn(c.Name, batcher.TypeDecimal)
			}
		}
	}
	if c.position < 0 || !p.memory.Columns[c.Name].Empty || column.Type == batcher.TypeText || column.Type == batcher.TypeUnknown {
		return nil
	}
	// Someone else may have put text in a column that the loader left empty.
	filled, err := p.hasValues(ctx, c.position)
	if filled {
		*column = p.stored.Columns[c.position]
	}
	return err
}

func (p *plan) infer(c *candidate) batcher.Type {
	if c.isKey {
		return c.all.InferKey()
	}
	decimal, joined := p.newColumn("", batcher.TypeDecimal), batcher.TypeUnknown
	for i, profile := range c.profiles {
		verdict := profile.Infer(c.spellings[i], decimal)
		if note := columns.VerdictNote(p.pipe.Reader.Files()[i], c.Name, verdict); note != "" {
			p.note("%s", note)
			p.result.Undo.Doubtful = append(p.result.Undo.Doubtful, c.Name)
		}
		joined = types.Join(joined, verdict.Type)
	}
	if joined == batcher.TypeDecimal && decimal.Bits > 0 && c.all.Inexact() {
		return batcher.TypeText
	}
	return joined
}

func (p *plan) hasValues(ctx context.Context, position int) (found bool, err error) {
	feeds, err := p.tx.Scan(ctx, p.stored, []int{position}, sink.OwnWrites)
	if err != nil {
		return false, err
	}
	// The scan runs to its end, since leaving one early costs PostgreSQL its connection.
	err = feeds[0](ctx, func(b *batcher.Batch) error {
		defer b.Release()
		found = found || slices.ContainsFunc(b.Rows, func(row batcher.Row) bool { return !row.Value(0).Missing() })
		return nil
	})
	return found, err
}

// place puts a settled field in the table, and remembers what was settled about it.
func (p *plan) place(c *candidate, field int) {
	column, remembered := c.converter.Column, p.memory.Columns[c.Name]
	if c.Former != "" {
		p.note("%q goes into column %s, which came from %q before", c.Header, c.Name, c.Former)
	}
	if c.position < 0 {
		c.position, p.table.Columns = len(p.table.Columns), append(p.table.Columns, batcher.Column{})
		if p.altered = append(p.altered, c.position); c.Renamed() {
			p.note("%q is column %s, because the plain name is taken", c.Header, c.Name)
		}
	} else if was := p.stored.Columns[c.position].Type; column.Type != was && column.Type != batcher.TypeUnknown {
		if p.altered = append(p.altered, c.position); !remembered.Empty {
			p.noteIfDone("widened column %s from %s to %s", c.Name, was, column.Type)
		}
	}
	if p.table.Columns[c.position] = column; column.Type == batcher.TypeUnknown {
		p.table.Columns[c.position].Type = batcher.TypeText
	}
	remembered.Empty, remembered.Declared = column.Type == batcher.TypeUnknown, c.converter.Declared && p.ours()

	verbatim := column.Type == batcher.TypeText && column.Length == 0 && !column.Padded && len(p.pipe.Rules.Nulls) == 0
	p.targets = append(p.targets, target{field, c.position, c.isKey, verbatim})
	for i, f := range p.pipe.Reader.Files() {
		converter := c.converter
		converter.Column, converter.Spelling = p.table.Columns[c.position], c.spellings[i]
		p.converters[i] = append(p.converters[i], converter)
		if c.profiles[i].Shortened() && column.Type != batcher.TypeInteger {
			p.note("%s: column %s has numbers like 4.00638E+12: if they are codes, a spreadsheet has rounded them", f.Name, c.Name)
		}
		switch column.Type {
		case batcher.TypeInteger, batcher.TypeDecimal:
			remembered.Spaced = remembered.Spaced || converter.Spaced
			if c.profiles[i].Grouped(converter.Spelling) && p.pipe.Rules.Decimal == 0 {
				p.note("%s", columns.GroupsNote(f, c.Name, converter.Spelling))
			}
		case batcher.TypeDate, batcher.TypeTimestamp, batcher.TypeTimestampTZ:
			remembered.Dates = cmp.Or(converter.Dates, remembered.Dates)
			if column.Type == batcher.TypeTimestampTZ && converter.Declared && c.profiles[i].HasLocalTimes() {
				p.note("%s: column %s: times with no offset were read as UTC", f.Name, c.Name)
			}
		}
	}
	if p.memory.Columns[c.Name] = remembered; remembered == (catalog.ColumnMemory{}) {
		delete(p.memory.Columns, c.Name)
	}
}
