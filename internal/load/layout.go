package load

import (
	"cmp"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// layout is what is known of the fields and the key while the files are read.
// JSON records can bring new fields at any line, so each change makes a new
// layout. A later one treats earlier rows as their own layout did.
type layout struct {
	fields []columns.Field
	known  []knownField
	// profiled lists the fields whose type or spelling depends on their values.
	profiled []int

	keyNames []string // nil until there is a key
	keyFrom  catalog.KeySource
	key      []keyPart
	// keyLine is the line on which a key that nobody named came into view. Earlier rows have none.
	keyLine int64
	// candidates are the keys that will do, in order, if none has been chosen.
	candidates [][]string
}

// knownField is a field's type as far as it is known before its values are.
type knownField struct {
	position int // in the stored table, or -1
	// converter's column has no Type if that is to be inferred.
	converter types.Converter
}

// firstLayout settles the key as far as the job and the table do.
func (r *run) firstLayout() (*layout, error) {
	l := &layout{}
	switch {
	case r.ours() && r.stored != nil:
		l.keyNames, l.keyFrom = r.memory.Key, catalog.KeyOfTable
		if err := r.checkGivenKey(); err != nil {
			return nil, err
		}
	case len(r.Key) > 0:
		l.keyNames, l.keyFrom = r.Key, catalog.KeyGiven
	case r.pipe.IsTopic():
		var err error
		if l.keyNames, l.keyFrom, err = r.topicKey(); err != nil {
			return nil, err
		}
	case r.Mode != config.Append:
		if r.stored != nil {
			for _, key := range r.stored.Keys {
				l.candidates = append(l.candidates, r.stored.Names(key))
			}
		}
		l.candidates = append(l.candidates, []string{columns.DefaultKey})
	}
	l.key = slices.Repeat([]keyPart{{field: -1}}, len(l.keyNames))
	return l, nil
}

// checkGivenKey refuses another key for a table whose ids are hashes of the one that it has.
func (r *run) checkGivenKey() error {
	given := make([]string, len(r.Key))
	for i, name := range r.Key {
		if given[i] = name; !slices.Contains(r.memory.Key, name) {
			given[i] = cmp.Or(r.memory.Headers[name], columns.Normalise(name))
		}
	}
	switch {
	case len(given) == 0 || slices.Equal(slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(r.memory.Key))):
		return nil
	case len(r.memory.Key) == 0:
		return fault.Usage("table %s was created with no key, so it cannot take --key %s (load into a new table)", r.result.Table, columns.Quoted(r.Key))
	default:
		return fault.Usage("the key of table %s is %s, not %s (leave out --key, or load into a new table)", r.result.Table, columns.Quoted(r.memory.Key), columns.Quoted(r.Key))
	}
}

// growLayout publishes a layout with the fields that a file has just shown.
func (r *run) growLayout(fields []columns.Field, file int, line int64) error {
	l, file := new(*r.layout.Load()), max(file, 0)
	l.fields, l.key = fields, slices.Clone(l.key)
	for i := len(l.known); i < len(fields); i++ {
		known, err := r.know(fields, i)
		if err != nil {
			return err
		}
		l.known = append(l.known, known)
		switch known.converter.Column.Type {
		case batcher.TypeText, batcher.TypeBoolean, batcher.TypeJSON, batcher.TypeUUID, batcher.TypeOther:
		default:
			l.profiled = append(l.profiled, i)
		}
	}
	for i, candidate := range l.candidates {
		if l.keyNames == nil && !slices.ContainsFunc(candidate, func(name string) bool { return columns.Find(fields, name) < 0 }) {
			l.keyNames, l.keyFrom, l.keyLine = candidate, catalog.KeyOfTable, line
			if l.key = slices.Repeat([]keyPart{{field: -1}}, len(candidate)); i == len(l.candidates)-1 {
				l.keyFrom = catalog.KeyDefault
			}
		}
	}
	for i, name := range l.keyNames {
		if field := columns.Find(fields, name); l.key[i].field < 0 && field >= 0 {
			c := r.keyConverter(l.known[field].converter, r.pipe.Reader.Files()[file])
			l.key[i] = keyPart{field, c, c.Column.Type == batcher.TypeText && c.Column.Length == 0 && !c.Column.RefusesNUL}
		}
	}
	r.layout.Store(l)
	if r.pipe.Reader.Files()[file].Format == reader.CSV { // its header is all that it will show
		return r.checkKeyIn(l, file)
	}
	return nil
}

// keyConverter is for a key, which is hashed before the file has shown its
// decimal mark. So a number that the mark could change is rejected.
func (r *run) keyConverter(c types.Converter, f *reader.File) types.Converter {
	c.Column.Type = cmp.Or(c.Column.Type, batcher.TypeText)
	c.Unsure = c.Column.Type == batcher.TypeInteger || c.Mark == ',' || cmp.Or(f.Delimiter, ',') != ','
	c.Mark = r.pipe.Rules.Decimal
	return c
}

func (r *run) checkKeyIn(l *layout, file int) error {
	for i, part := range l.key {
		if part.field < 0 || !r.binder.Has(file, part.field) {
			return fault.Usage("%s has no column %q for the key (its columns are %s)",
				r.pipe.Reader.Files()[file].Name, l.keyNames[i], columns.Quoted(r.binder.Names(file)))
		}
	}
	return nil
}

// know finds the column for a new field, and checks that it can be written as the job asks.
func (r *run) know(fields []columns.Field, i int) (knownField, error) {
	f, declared, remembered := fields[i], r.pipe.Rules.TypeOf(fields, i), r.memory.Columns[fields[i].Name]
	k := knownField{position: -1}
	fallback := declared
	if r.pipe.IsTopic() { // one batch must not decide a type, and text changes no value
		fallback = cmp.Or(declared, batcher.TypeText)
	}
	if r.stored != nil {
		k.position = r.stored.Index(f.Name)
	}
	column := batcher.Column{Name: f.Name}
	if k.position >= 0 {
		column = r.stored.Columns[k.position]
	}
	switch {
	case k.position < 0 && !r.ours() && !f.Unnamed():
		return k, r.lacksColumn(f)
	case column.Generated:
		return k, fault.Usage("column %s of table %s is generated, so it cannot be loaded (leave it out with --drop %s)", f.Name, r.result.Table, f.Name)
	case k.position < 0 || remembered.Empty && r.ours() && column.Type == batcher.TypeText:
		column = r.newColumn(f.Name, fallback)
	case declared == "" || declared == column.Type || declared == batcher.TypeTimestamp && column.Type == batcher.TypeTimestampTZ:
	case r.ours() && (declared == batcher.TypeText || declared == batcher.TypeDecimal && column.Type == batcher.TypeInteger):
		column = r.newColumn(f.Name, declared)
	case r.ours():
		return k, fault.Usage("--column %s:%s: the column is %s, and can only be widened, to text or from integer to decimal", f.Name, declared, column.Type)
	default:
		return k, fault.Usage("--column %s:%s: the column is %s, and the loader never alters a table that it did not create", f.Name, declared, column.Native)
	}
	if r.ours() {
		column.AnyZone = false
	}
	k.converter = types.Converter{
		Column: column, Declared: declared != "" || remembered.Declared || !r.ours(),
		Spelling: types.Spelling{Mark: cmp.Or(r.pipe.Rules.Decimal, r.rememberedMark()), Dates: cmp.Or(r.pipe.Rules.Dates, remembered.Dates), Spaced: remembered.Spaced},
	}
	return k, nil
}

func (r *run) lacksColumn(f columns.Field) error {
	return fault.Usage("table %s has no column %s, and the loader never alters a table that it did not create (use --rename %[2]s=NAME or --drop %[2]s; the table has %s)",
		r.result.Table, f.Name, columns.Quoted(r.userColumns()))
}

func (r *run) newColumn(name string, t batcher.Type) batcher.Column {
	return r.tx.Traits().NewColumn(name, t)
}

func (r *run) rememberedMark() byte {
	if r.memory.Decimal == "" {
		return 0
	}
	return r.memory.Decimal[0]
}
