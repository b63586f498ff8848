package postgres

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (t *table) Describe(ctx context.Context) (*sink.Definition, error) {
	found, err := t.ask(ctx, "table")
	if err != nil || len(found) == 0 {
		return nil, err
	}
	const plainTable, partitionedTable = "r", "p"
	kind := found[0].Value(0).String()
	isTable := kind == plainTable || kind == partitionedTable
	if !isTable && !t.tx.readOnly {
		return nil, fmt.Errorf("%s is not a plain or partitioned table", t.name)
	}
	t.hasTriggers = isTrue(found[0].Value(1))

	columns, err := t.describeColumns(ctx)
	if err != nil {
		return nil, err
	}
	d := &sink.Definition{Columns: columns}
	if !isTable {
		return d, nil
	}

	d.Keys, err = t.describeKeys(ctx, d)
	if err != nil {
		return nil, err
	}
	chooseLocator(d)
	return d, nil
}

func (t *table) describeColumns(ctx context.Context) ([]batcher.Column, error) {
	rows, err := t.ask(ctx, "columns")
	if err != nil {
		return nil, err
	}
	if t.baseTypes == nil {
		t.baseTypes = map[string]string{}
	}

	var columns []batcher.Column
	for _, row := range rows {
		c := describeType(row.Value(1).Int(), int(row.Value(2).Int()))
		c.Name = row.Value(0).String()
		c.Native = row.Value(3).String()
		c.NotNull = isTrue(row.Value(4))
		c.Generated = isTrue(row.Value(5))
		c.Default = row.Value(6).String()
		c.Database = product
		c.RefusesNUL = true
		c.StoresAsGiven = c.Native == "json" // Unlike jsonb, it keeps a document's spelling.
		columns = append(columns, c)
		t.baseTypes[c.Native] = row.Value(7).String()
	}
	return columns, nil
}

func (t *table) describeKeys(ctx context.Context, d *sink.Definition) ([][]int, error) {
	// There is a row for each column of each unique index, and those of one index come together.
	rows, err := t.ask(ctx, "keys")
	if err != nil {
		return nil, err
	}
	var keys [][]int
	for i, row := range rows {
		if i == 0 || row.Value(0).Int() != rows[i-1].Value(0).Int() {
			keys = append(keys, nil)
		}
		last := len(keys) - 1
		keys[last] = append(keys[last], d.Index(row.Value(1).String()))
	}
	return keys, nil
}

// chooseLocator prefers a key, which still finds a row after someone else has updated it.
// Failing that, it adds the row's address as hidden columns.
func chooseLocator(d *sink.Definition) {
	unreliable := func(position int) bool { return !d.Columns[position].NotNull || d.Columns[position].Generated }
	for _, key := range d.Keys {
		if !slices.ContainsFunc(key, unreliable) {
			d.Locator = key
			return
		}
	}
	d.Locator = []int{len(d.Columns), len(d.Columns) + 1}
	d.Columns = append(d.Columns,
		batcher.Column{Name: "tableoid", Type: batcher.TypeOther, Native: "oid", Hidden: true},
		batcher.Column{Name: "ctid", Type: batcher.TypeOther, Native: "tid", Hidden: true})
}

const moneyOID = 790

// describeType decodes a type and its modifier, which is -1 if there is none.
func describeType(oid int64, modifier int) batcher.Column {
	// The modifier of a type of variable length counts a header too.
	const header = 4
	size := max(modifier-header, 0)

	switch oid {
	case pgtype.Int2OID:
		return batcher.Column{Type: batcher.TypeInteger, Bits: 16}
	case pgtype.Int4OID:
		return batcher.Column{Type: batcher.TypeInteger, Bits: 32}
	case pgtype.Int8OID:
		return batcher.Column{Type: batcher.TypeInteger, Bits: 64}
	case pgtype.Float4OID:
		return batcher.Column{Type: batcher.TypeDecimal, Bits: 32}
	case pgtype.Float8OID:
		return batcher.Column{Type: batcher.TypeDecimal, Bits: 64}
	case pgtype.NumericOID:
		// The precision is in the high half, and the scale is a signed number in the low 11 bits.
		return batcher.Column{Type: batcher.TypeDecimal, Precision: size >> 16, Scale: (size&0x7ff ^ 1024) - 1024}
	case moneyOID:
		// The query gives its scale in place of a modifier.
		return batcher.Column{Type: batcher.TypeDecimal, Precision: 18, Scale: modifier}
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		return batcher.Column{Type: batcher.TypeText, Length: size, Padded: oid == pgtype.BPCharOID}
	case pgtype.BoolOID:
		return batcher.Column{Type: batcher.TypeBoolean}
	case pgtype.DateOID:
		return batcher.Column{Type: batcher.TypeDate}
	case pgtype.TimestampOID:
		return batcher.Column{Type: batcher.TypeTimestamp, Tick: tick(modifier)}
	case pgtype.TimestamptzOID:
		return batcher.Column{Type: batcher.TypeTimestampTZ, Tick: tick(modifier)}
	case pgtype.JSONOID, pgtype.JSONBOID:
		return batcher.Column{Type: batcher.TypeJSON}
	case pgtype.UUIDOID:
		return batcher.Column{Type: batcher.TypeUUID}
	default:
		return batcher.Column{Type: batcher.TypeOther}
	}
}

// tick returns the microseconds in the last digit that a timestamp keeps, or 0 if it has no limit.
func tick(digits int) int {
	if digits < 0 {
		return 0
	}
	return int(math.Pow10(6 - digits))
}

// baseType returns the type to cast text to. It has no length or precision, since a cast would cut a value silently
// where an assignment fails.
func (t *table) baseType(c batcher.Column) string {
	if base, ok := t.baseTypes[c.Native]; ok {
		return base
	}
	if c.Native != "" {
		return c.Native
	}
	return declaredTypes[c.Type]
}
