package columns

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/reader"
)

// Field is a column that the files have. Rows hold its value at its position among the fields.
type Field struct {
	Name   string // of the column
	Header string // as the first file that had it spelt it
	Since  int64  // the line on which it first appeared
	// Type is the one that the first file that had it gave it, or "" if that file's format has no types.
	Type   batcher.Type
	Former string // another header that the column had, if this one is new
}

// Unnamed reports whether the field's header is blank, as a delimiter at the end of each line makes it.
func (f Field) Unnamed() bool { return strings.TrimSpace(f.Header) == "" }

// Renamed reports whether the field's name had to be numbered.
func (f Field) Renamed() bool {
	base := Normalise(f.Header)
	return base != "" && Normalise(f.Name) != base
}

// Find returns the position of the field that a user means by name, or -1.
func Find(fields []Field, name string) int {
	normal := Normalise(name)
	for _, matches := range []func(Field) bool{
		func(f Field) bool { return f.Name == name },
		func(f Field) bool { return f.Header == name },
		func(f Field) bool { return Normalise(f.Name) == normal },
	} {
		if i := slices.IndexFunc(fields, matches); i >= 0 {
			return i
		}
	}
	return -1
}

// Options says what a Binder starts from.
type Options struct {
	Files    []*reader.File
	Existing []string          // the table's columns
	Headers  map[string]string // from earlier runs; the binder adds to it
	Reserved []string
	Drop     []string
	// Stamps are the loader's own columns. A file that has them all is an export, and they are dropped.
	Stamps []string
	// Refuse, if set, can turn down a new field, given those so far. The rows that have a value in it are then rejected.
	Refuse func(f Field, fields []Field) error
	// Grown, if set, is called with all the fields so far whenever a file shows
	// one that it had not shown before, and with the line on which it did.
	Grown func(fields []Field, file int, line int64) error
}

// Binder gives the rows of all files one layout. Fields are numbered as they
// first appear, so the rows of a plain CSV file already have it.
type Binder struct {
	// Exports is set once Options.Stamps have been dropped.
	Exports bool

	options Options
	namer   namer
	fields  []Field
	files   []boundFile
	dropped map[string]bool
	refused sync.Map // from a header to its error
	moves   sync.Map // from a batch's schema to where its values go, if they must move
}

const refusedSlot = -2

type boundFile struct {
	used  map[string]string // column to header
	slots map[string]int    // header to field, or -1 if it is dropped
	last  *batcher.Schema
	to    []int
}

// NewBinder returns a binder that has seen no fields.
func NewBinder(options Options) *Binder {
	b := &Binder{options: options, dropped: map[string]bool{}, files: make([]boundFile, len(options.Files))}
	b.namer = namer{remembered: options.Headers, existing: map[string]string{}, reserved: options.Reserved}
	for _, name := range slices.Backward(options.Existing) {
		b.namer.existing[Normalise(name)] = name
	}
	for _, name := range options.Existing {
		b.namer.existing[name] = name
	}
	maps.DeleteFunc(options.Headers, func(_, column string) bool { return !slices.Contains(options.Existing, column) })
	for i := range b.files {
		b.files[i] = boundFile{used: map[string]string{}, slots: map[string]int{}}
	}
	return b
}

// Fields returns the fields so far.
func (b *Binder) Fields() []Field { return b.fields }

// Expect adds fields for columns that the user has named, as if the first line had shown them.
func (b *Binder) Expect(names []string) error {
	for _, name := range names {
		column := cmp.Or(b.namer.existing[name], b.options.Headers[name], b.namer.existing[Normalise(name)], Normalise(name))
		if slices.Contains(b.options.Reserved, column) {
			column = b.namer.freeName(column, nil)
		}
		if column != "" && !slices.ContainsFunc(b.fields, func(f Field) bool { return f.Name == column }) {
			b.fields = append(b.fields, Field{Name: column, Header: name})
		}
	}
	return b.options.Grown(b.fields, 0, 0)
}

// source returns the file under which a file's fields were bound: the first, if a stage has mixed them.
func (b *Binder) source(file int) int {
	if first := b.files[0].last; first != nil && first.File == batcher.AnyFile {
		return 0
	}
	return file
}

// Has reports whether a file has shown the field.
func (b *Binder) Has(file, field int) bool {
	_, ok := b.files[b.source(file)].used[b.fields[field].Name]
	return ok
}

// Names returns the names of the fields that a file has shown.
func (b *Binder) Names(file int) (names []string) {
	for i, f := range b.fields {
		if b.Has(file, i) {
			names = append(names, f.Name)
		}
	}
	return names
}

// CheckNamed makes sure that each column that is dropped or declared was in a file, or is among the others.
func (b *Binder) CheckNamed(rules *Rules, others []string) error {
	names := make([]string, len(b.fields))
	for i, f := range b.fields {
		names[i] = f.Name
	}
	for _, name := range b.options.Drop {
		if !b.dropped[name] {
			return fault.Usage("--drop: %w", NoColumn(name, names))
		}
	}
	for _, d := range rules.Declared {
		if Find(b.fields, d.Name) < 0 && !slices.Contains(others, d.Name) {
			return fault.Usage("--column: %w", NoColumn(d.Name, names))
		}
	}
	return nil
}

// Bind names a batch's fields. It must see the batches in order, and is cheap: Arrange moves the values.
func (b *Binder) Bind(batch *batcher.Batch) (*batcher.Batch, error) {
	schema := batch.Schema
	file := &b.files[schema.Source()]
	if schema != file.last {
		if err := b.bindSchema(file, schema); err != nil {
			return nil, err
		}
	}
	for i, place := range file.to {
		if place != i {
			batch.Schema = &batcher.Schema{File: schema.File, Names: schema.Names, Types: schema.Types, Open: schema.Open}
			b.moves.Store(batch.Schema, file.to)
			break
		}
	}
	return batch, nil
}

// bindSchema names together the fields that first appear on one line, so that where batches end makes no difference.
func (b *Binder) bindSchema(file *boundFile, schema *batcher.Schema) error {
	file.last, file.to = schema, make([]int, len(schema.Names))
	for _, line := range slices.Compact(slices.Sorted(slices.Values(schema.Since))) {
		var places []int
		var texts []string
		for i, name := range schema.Names {
			if schema.Since[i] != line {
				continue
			}
			if slot, ok := file.slots[name]; ok {
				file.to[i] = slot
			} else {
				places, texts = append(places, i), append(texts, name)
			}
		}
		if b.isExport(texts) {
			for i, text := range slices.Backward(texts) {
				if slices.Contains(b.options.Stamps, text) {
					file.to[places[i]], file.slots[text] = -1, -1
					places, texts = slices.Delete(places, i, i+1), slices.Delete(texts, i, i+1)
				}
			}
			b.Exports = true
		}
		if len(texts) == 0 {
			continue
		}
		headers := newHeaders(texts, !schema.Open)
		for i, place := range places {
			headers[i].kind = schema.TypeOf(place)
		}
		for i, slot := range b.addHeaders(file, headers, line) {
			file.to[places[i]], file.slots[texts[i]] = slot, slot
		}
		if b.options.Refuse == nil && (len(b.fields) > reader.MaxColumns || len(file.slots) > 2*reader.MaxColumns) {
			name, line := b.options.Files[schema.Source()].Locate(line)
			return fmt.Errorf("%s:%d: more than %s columns, which is the limit", name, max(line, 1), humanize.Comma(reader.MaxColumns))
		}
		if b.options.Grown != nil {
			if err := b.options.Grown(b.fields, schema.File, line); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Binder) isExport(headers []string) bool {
	return len(b.options.Stamps) > 0 && !slices.ContainsFunc(b.options.Stamps, func(stamp string) bool {
		return !slices.Contains(headers, stamp) || b.options.Headers[stamp] != "" || stamp[0] != '_'
	})
}

func (b *Binder) addHeaders(file *boundFile, headers []header, line int64) []int {
	b.namer.name(headers, file.used)
	named := make([]Field, len(headers))
	for i, h := range headers {
		named[i] = Field{Name: h.column, Header: h.text, Since: line, Type: h.kind, Former: h.former}
	}
	slots := make([]int, len(headers))
	for _, name := range b.options.Drop {
		if i := Find(named, name); i >= 0 {
			slots[i], b.dropped[name] = -1, true
		}
	}
	for i, f := range named {
		if slots[i] < 0 {
			continue
		}
		if slots[i] = slices.IndexFunc(b.fields, func(known Field) bool { return known.Name == f.Name }); slots[i] >= 0 {
			continue
		}
		if b.options.Refuse != nil {
			if err := b.options.Refuse(f, b.fields); err != nil {
				b.refused.Store(f.Header, err)
				slots[i] = refusedSlot
				continue
			}
		}
		slots[i], b.fields = len(b.fields), append(b.fields, f)
	}
	return slots
}

// Arrange moves the values of a bound batch to their fields' positions. It is safe for concurrent use.
func (b *Binder) Arrange(batch *batcher.Batch) (*batcher.Batch, error) {
	move, ok := b.moves.LoadAndDelete(batch.Schema)
	if !ok {
		return batch, nil
	}
	to, out := move.([]int), batcher.New(batch.Schema)
	var refused []int
	for i, slot := range to {
		if slot == refusedSlot {
			refused = append(refused, i)
		}
	}
	for _, row := range batch.Rows {
		if i := slices.IndexFunc(refused, func(position int) bool { return !row.Value(position).Missing() }); i >= 0 {
			reason, _ := b.refused.Load(batch.Schema.Names[refused[i]])
			out.Reject(row.Line(), row.Raw(), fmt.Sprint(reason))
		} else if clash := out.AddMoved(row, max(slices.Max(to)+1, 0), to); clash >= 0 {
			out.Reject(row.Line(), row.Raw(), fmt.Sprintf("has the key %q twice, in different spellings", batch.Schema.Names[slices.Index(to, clash)]))
		}
	}
	return out, nil
}
