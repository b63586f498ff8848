package sqlite

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

const rowID = "_rowid_"

func (tx *transaction) Describe(ctx context.Context) (*sink.Table, error) {
	name := batcher.TextValue(tx.name)
	found, err := sink.Named(ctx, tx, "table", name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	kind := found[0].Value(1).String()
	if kind != "table" && !tx.readOnly {
		return nil, fmt.Errorf("%s is not a plain table: its type is %s", tx.name, kind)
	}
	tx.withoutRowID, tx.resolvesConflicts = found[0].Value(2).Int() != 0, found[0].Value(3).Int() != 0
	columns, err := sink.Named(ctx, tx, "columns", name)
	if err != nil {
		return nil, err
	}
	t := &sink.Table{}
	var primary []int
	for i, row := range columns {
		c := describeColumn(row.Value(1).String())
		c.Name, c.NotNull, c.Default, c.Generated = row.Value(0).String(), row.Value(2).Int() != 0, row.Value(3).String(), row.Value(5).Int() != 0
		if t.Columns = append(t.Columns, c); row.Value(4).Int() != 0 {
			primary = append(primary, i)
		}
	}
	indexed, err := tx.describeKeys(ctx, t)
	switch {
	case kind == "view" || err != nil:
	case tx.withoutRowID:
		t.Locator = t.Keys[0]
	case len(primary) == 1 && !indexed: // a primary key with no index of its own is the rowid
		t.Locator, t.Keys = primary, append([][]int{primary}, t.Keys...)
		t.Columns[primary[0]].Default = "NULL"
	default:
		t.Locator = []int{len(t.Columns)}
		t.Columns = append(t.Columns, batcher.Column{Name: rowID, Type: batcher.TypeInteger, Hidden: true})
	}
	return t, err
}

// describeKeys lists the unique indexes that are on plain columns, and reports whether one is the primary key.
func (tx *transaction) describeKeys(ctx context.Context, t *sink.Table) (primary bool, err error) {
	parts, err := sink.Named(ctx, tx, "keys", batcher.TextValue(tx.name))
	for i, part := range parts {
		if i == 0 || part.Value(0).String() != parts[i-1].Value(0).String() {
			t.Keys = append(t.Keys, nil)
		}
		t.Keys[len(t.Keys)-1] = append(t.Keys[len(t.Keys)-1], int(part.Value(1).Int()))
		primary = primary || part.Value(2).Int() != 0
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(key []int) bool { return slices.Min(key) < 0 })
	return primary, err
}

// describeColumn follows SQLite's rules of affinity, and honours the sizes that SQLite itself ignores.
func describeColumn(declared string) batcher.Column {
	c := batcher.Column{Native: declared, Type: batcher.TypeOther, Database: "SQLite", StoresAsGiven: true, Narrows: affinityOf(declared) == numericAffinity}
	name, sizes, _ := strings.Cut(strings.ToUpper(declared), "(")
	first, second, _ := strings.Cut(strings.TrimSuffix(sizes, ")"), ",")
	size, _ := strconv.Atoi(strings.TrimSpace(first))
	scale, _ := strconv.Atoi(strings.TrimSpace(second))
	has := func(parts ...string) bool { return mentions(name, parts...) }
	switch {
	case has("INT") && !has("POINT", "INTERVAL"):
		c.Type, c.Bits = batcher.TypeInteger, 64
	case has("JSON"):
		c.Type = batcher.TypeJSON
	case affinityOf(declared) == textAffinity:
		c.Type, c.Length = batcher.TypeText, size
	case affinityOf(declared) == realAffinity:
		c.Type, c.Bits = batcher.TypeDecimal, 64
	case has("NUMERIC", "DECIMAL", "NUMBER"):
		c.Type, c.Bits, c.Precision, c.Scale = batcher.TypeDecimal, 64, size, scale
	case has("BOOL"):
		c.Type = batcher.TypeBoolean
	case has("TIMESTAMPTZ", "WITH TIME ZONE"):
		c.Type = batcher.TypeTimestampTZ
	case has("TIMESTAMP", "DATETIME"):
		c.Type, c.AnyZone = batcher.TypeTimestamp, true
	case has("DATE"):
		c.Type = batcher.TypeDate
	case has("UUID"):
		c.Type = batcher.TypeUUID
	}
	return c
}

var declaredTypes = map[batcher.Type]string{
	batcher.TypeUnknown:     "TEXT",
	batcher.TypeText:        "TEXT",
	batcher.TypeInteger:     "INTEGER",
	batcher.TypeDecimal:     "REAL",
	batcher.TypeBoolean:     "BOOLEAN",
	batcher.TypeDate:        "DATE",
	batcher.TypeTimestamp:   "TIMESTAMP",
	batcher.TypeTimestampTZ: "TIMESTAMPTZ",
	batcher.TypeJSON:        "JSON TEXT", // JSON alone would turn the document 1.50 into a float
}

func definition(c batcher.Column) string { return sink.Quote(c.Name) + " " + declaredTypes[c.Type] }

func (tx *transaction) Alter(ctx context.Context, t *sink.Table, to batcher.Column) error {
	tx.forgetStatements()
	at := t.Index(to.Name)
	if at < 0 {
		return tx.exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN %s", tx.Quoted(), definition(to)))
	}
	from, name := t.Columns[at], sink.Quote(to.Name)
	if from.Type == batcher.TypeInteger && to.Type == batcher.TypeDecimal {
		large, err := sink.Rows(ctx, tx, fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s NOT BETWEEN -(1 << 53) AND 1 << 53 AND typeof(%[1]s) = 'integer' LIMIT 1", name, tx.Quoted()))
		if err != nil {
			return err
		}
		if len(large) > 0 {
			return fmt.Errorf("it holds %s, which a float would change (use --column %s:text)", large[0].Value(0), to.Name)
		}
	}
	if err := tx.redeclare(ctx, from, to); err != nil || to.Type != batcher.TypeText {
		return err
	}
	if err := tx.RegisterFunc("loader_text", func(f float64) string { return batcher.FloatValue(f).String() }, true); err != nil {
		return err
	}
	text := fmt.Sprintf("iif(typeof(%s) = 'real', loader_text(%[1]s), CAST(%[1]s AS TEXT))", name)
	if from.Type == batcher.TypeBoolean {
		text = fmt.Sprintf("iif(%s, 'true', 'false')", name)
	}
	return tx.exec(ctx, fmt.Sprintf("UPDATE %s SET %s = %s WHERE typeof(%[2]s) IN ('integer', 'real')", tx.Quoted(), name, text))
}

// redeclare changes a column's declared type and leaves its rows alone. SQLite
// has no statement for that; this is the procedure in its ALTER TABLE page.
func (tx *transaction) redeclare(ctx context.Context, from, to batcher.Column) error {
	table := batcher.TextValue(tx.name)
	found, err := sink.Named(ctx, tx, "definition", table)
	if err != nil {
		return err
	}
	version, err := sink.Rows(ctx, tx, "PRAGMA schema_version")
	if err != nil {
		return err
	}
	text := found[0].Value(0).String()
	places := regexp.MustCompile(regexp.QuoteMeta(sink.Quote(from.Name)+" "+from.Native)+`\b`).FindAllStringIndex(text, -1)
	if len(places) != 1 {
		return fmt.Errorf("its definition is not one that the loader wrote")
	}
	if err := tx.exec(ctx, "PRAGMA writable_schema = ON"); err != nil {
		return err
	}
	text = text[:places[0][0]] + definition(to) + text[places[0][1]:]
	if _, err := sink.Named(ctx, tx, "set definition", batcher.TextValue(text), table); err != nil {
		return err
	}
	return tx.exec(ctx, fmt.Sprint("PRAGMA schema_version = ", version[0].Value(0).Int()+1), "PRAGMA writable_schema = RESET")
}

func (tx *transaction) DropView(ctx context.Context, name string) error {
	return tx.exec(ctx, "DROP VIEW "+sink.Quote(name))
}
