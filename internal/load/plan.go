package load

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// plan is a run once every row has been seen: its key, its mode and the table as it will be.
type plan struct {
	*run
	mode    config.Mode
	table   *sink.Table
	altered []int // the columns to add or retype
	key     []int
	// id, line and number are the positions of the loader's own columns, or -1.
	id, partition, line, number int

	targets []target
	// converters has one for each target, for each file.
	converters [][]types.Converter
	// skipped marks the files whose content the table has already.
	skipped   []bool
	doneNotes []string
}

// target is a field that goes into a column.
type target struct {
	field, position int
	isKey           bool
	// verbatim is set if a cell that is not empty goes in as it is, which spares most cells their conversion.
	verbatim bool
}

func (r *run) settle(ctx context.Context) (*plan, error) {
	p := &plan{run: r, table: &sink.Table{}, id: -1, partition: -1, line: -1, number: -1, skipped: make([]bool, len(r.tallies))}
	if r.stored != nil {
		p.table = &sink.Table{Columns: slices.Clone(r.stored.Columns), Keys: r.stored.Keys, Locator: r.stored.Locator}
	}
	l := r.layout.Load()
	if err := cmp.Or(p.pipe.Check(), p.checkNames(l)); err != nil {
		return nil, err
	}
	if err := p.settleMode(l); err != nil {
		return nil, err
	}
	if err := p.findAppended(ctx); err != nil || r.result.Status == catalog.Skipped {
		return p, err
	}
	if err := p.checkRejects(); err != nil {
		return nil, r.withSampleRejects(ctx, err)
	}
	if err := p.settleColumns(ctx, l); err != nil {
		return nil, err
	}
	return p, p.settleTable(l)
}

// checkNames makes sure that each column that the job names was there.
func (p *plan) checkNames(l *layout) error {
	if p.pipe.IsTopic() && p.stored == nil && !p.Force {
		return p.pipe.CheckFirstBatch()
	}
	if p.pipe.IsTopic() || len(l.fields) == 0 && p.result.Read == p.rejected() {
		return nil // no record has shown any, or a later one may
	}
	if err := p.binder.CheckNamed(p.pipe.Rules, p.userColumns()); err != nil {
		return err
	}
	for file, f := range p.pipe.Reader.Files() {
		if f.Format == reader.CSV || len(p.binder.Names(file)) > 0 {
			if err := p.checkKeyIn(l, file); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *plan) settleMode(l *layout) error {
	keyed := l.keyNames != nil
	for i, part := range l.key {
		name := l.keyNames[i]
		if part.field >= 0 {
			name = l.fields[part.field].Name
		}
		if err := p.checkKeyIsMeant(l, part); err != nil {
			return err
		}
		if slices.Contains(p.result.Key, name) {
			return fault.Usage("--key names column %s twice", name)
		}
		p.result.Key, p.result.KeyFrom = append(p.result.Key, name), l.keyFrom
	}
	if len(p.Key) > 0 {
		p.result.KeyFrom = catalog.KeyGiven
	}
	switch p.mode = p.Mode; {
	case keyed && p.mode == "":
		p.mode = config.Merge
	case keyed:
	case p.mode == config.Merge || p.mode == config.Sync:
		return fault.Usage("--mode %s needs a key, and table %s has none that the file has (name it with --key)", p.mode, p.result.Table)
	case p.mode == "" && len(l.fields) > 0 && p.needsKey():
		return fault.Usage("the file lacks the key of table %s, which is %s (name another with --key, or use --mode append)",
			p.result.Table, columns.Quoted(p.stored.Names(p.stored.Keys[0])))
	case p.mode == "":
		p.mode = config.Append
	}
	p.result.Mode = string(p.mode)
	return nil
}

// checkKeyIsMeant catches a key that was taken from a look-alike, such as _id for id, before JSON showed the very name.
func (p *plan) checkKeyIsMeant(l *layout, part keyPart) error {
	if part.field < 0 || !slices.Contains(p.Key, l.fields[part.field].Name) {
		return nil
	}
	taken := l.fields[part.field]
	for i, f := range l.fields {
		if i == part.field || f.Header != taken.Name || l.known[i].position >= 0 {
			continue
		}
		doubt := fmt.Sprintf("the key is column %s, which came from another field before %[1]q appeared and became column %s", f.Header, f.Name)
		if !p.pipe.IsTopic() && p.stored == nil {
			return fault.Usage("%s (use --key %s, or --key %s)", doubt, f.Name, taken.Header)
		}
		p.note("%s", doubt)
	}
	return nil
}

// needsKey reports whether the user's table has a main key that the database would not fill in.
func (p *plan) needsKey() bool {
	return !p.ours() && len(p.stored.Keys) > 0 &&
		!slices.ContainsFunc(p.stored.Keys[0], func(i int) bool { return p.stored.Columns[i].Default != "" })
}

// findAppended marks the files whose content was appended before, or is earlier in this run.
func (p *plan) findAppended(ctx context.Context) error {
	if p.stored == nil || p.empty && p.mode == config.Append {
		if err := catalog.ForgetAppends(ctx, p.tx); err != nil {
			return err
		}
	}
	if p.mode != config.Append || p.Force || !p.isDigested() {
		return nil
	}
	files := p.pipe.Reader.Files()
	repeats, err := catalog.Repeats(ctx, p.tx, files)
	for _, r := range repeats {
		if p.skipped[r.File] = true; r.Run > 0 {
			p.note("%s: skipped, because run %d appended the same content (undo that run, or use --force to append it twice)", files[r.File].Name, r.Run)
		} else {
			p.note("%s: skipped, because it has the same content as %s (use --force to append both)", files[r.File].Name, files[r.First].Name)
		}
	}
	if len(repeats) == len(files) {
		p.result.Skip()
	}
	return err
}

// isDigested reports whether the run's files are known by their content, so that each is appended once.
func (p *plan) isDigested() bool { return p.result.Key == nil && !p.pipe.IsTopic() }

// settleTable finds the key and the loader's own columns, and gives a new table those columns.
func (p *plan) settleTable(l *layout) error {
	t := p.table
	if p.stored == nil && len(t.Columns) == 0 {
		return fmt.Errorf("%s has no columns to make a table from", p.result.Files[0].Name)
	}
	for _, name := range p.stampNames() {
		if t.Index(name) < 0 {
			p.altered, t.Columns = append(p.altered, len(t.Columns)), append(t.Columns, batcher.Column{Name: name, Type: batcher.TypeInteger})
		}
	}
	for i, name := range p.result.Key {
		position := t.Index(name)
		if position < 0 {
			return fault.Usage("table %s has no column %q for the key", p.result.Table, l.keyNames[i])
		}
		p.key = append(p.key, position)
	}
	if s := p.memory.Stamps; s != nil {
		p.id, p.partition, p.line, p.number = t.Index(s.ID), t.Index(s.Partition), t.Index(s.Line), t.Index(s.Run)
	}
	if p.stored == nil {
		if t.Locator = []int{p.id}; p.key != nil {
			t.Keys = [][]int{p.key}
		}
		p.memory.Key = p.result.Key
	} else if len(t.Columns) > reader.MaxColumns+len(p.stampNames()) && len(p.altered) > 0 {
		return fmt.Errorf("table %s would have more than %d columns, which is the limit", p.result.Table, reader.MaxColumns)
	}
	p.result.Undo.Columns, p.result.Undo.Stamps = t.Columns, p.stampNames()
	return nil
}

// finish checks the run as a whole and stores what goes with its record.
func (p *plan) finish(ctx context.Context) error {
	if err := p.checkRejects(); err != nil {
		return p.withSampleRejects(ctx, err)
	}
	c := &p.result.Counts
	if sum := c.Inserted + c.Updated + c.Unchanged + c.Duplicates + c.Filtered + c.Rejected; sum != c.Read+p.result.Multiplied {
		return fmt.Errorf("internal error: read %d rows but accounted for %d", c.Read, sum)
	}
	p.noteOutcome()
	for i, f := range p.pipe.Reader.Files() {
		if p.isDigested() && !p.skipped[i] && p.pipe.Tallies[i].Read.Load() > p.tallies[i].rejected.Load() {
			if err := catalog.NoteAppend(ctx, p.tx, f, p.result.Number); err != nil {
				return err
			}
		}
	}
	if p.DryRun {
		return p.withSampleRejects(ctx, nil)
	}
	return p.result.SaveRejects(ctx, p.tx, p.pipe, c.Rejected, p.Samples)
}
