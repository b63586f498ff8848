package postgres

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (tx *transaction) Describe(ctx context.Context) (*sink.Table, error) {
	name := batcher.TextValue(tx.Quoted())
	found, err := sink.Named(ctx, tx, "table", name)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	kind := found[0].Value(0).String()
	isTable := kind == "r" || kind == "p"
	if !isTable && !tx.reading {
		return nil, fmt.Errorf("%s is not a plain or partitioned table", tx.Name())
	}
	tx.triggers = found[0].Value(1).Int() == 1
	columns, err := sink.Named(ctx, tx, "columns", name)
	if err != nil {
		return nil, err
	}
	t := &sink.Table{}
	for _, row := range columns {
		c := describeColumn(row.Value(1).Int(), int(row.Value(2).Int()))
		c.Name, c.Native, c.Default = row.Value(0).String(), row.Value(3).String(), row.Value(6).String()
		c.NotNull, c.Generated = row.Value(4).Int() == 1, row.Value(5).Int() == 1
		c.Database = "PostgreSQL"
		c.RefusesNUL = true
		c.StoresAsGiven = c.Native == "json" // unlike jsonb
		tx.bases[c.Native] = row.Value(7).String()
		t.Columns = append(t.Columns, c)
	}
	if !isTable {
		return t, nil
	}
	parts, err := sink.Named(ctx, tx, "keys", name)
	for i, part := range parts {
		if i == 0 || part.Value(0).Int() != parts[i-1].Value(0).Int() {
			t.Keys = append(t.Keys, nil)
		}
		t.Keys[len(t.Keys)-1] = append(t.Keys[len(t.Keys)-1], t.Index(part.Value(1).String()))
	}
	chooseLocator(t)
	return t, err
}

// chooseLocator prefers a key, which still finds a row after someone else has updated it.
func chooseLocator(t *sink.Table) {
	for _, key := range t.Keys {
		if !slices.ContainsFunc(key, func(i int) bool { return !t.Columns[i].NotNull || t.Columns[i].Generated }) {
			t.Locator = key
			return
		}
	}
	t.Locator = []int{len(t.Columns), len(t.Columns) + 1}
	t.Columns = append(t.Columns,
		batcher.Column{Name: "tableoid", Type: batcher.TypeOther, Native: "oid", Hidden: true},
		batcher.Column{Name: "ctid", Type: batcher.TypeOther, Native: "tid", Hidden: true})
}

const moneyOID = 790

// describeColumn decodes a type and its modifier, which is -1 if there is none.
func describeColumn(oid int64, modifier int) batcher.Column {
	const header = 4 // added to the modifiers of types of variable length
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
		sizes := max(modifier-header, 0)
		return batcher.Column{Type: batcher.TypeDecimal, Precision: sizes >> 16, Scale: (sizes&0x7ff ^ 1024) - 1024}
	case moneyOID: // the query gives its scale
		return batcher.Column{Type: batcher.TypeDecimal, Precision: 18, Scale: modifier}
	case pgtype.TextOID, pgtype.VarcharOID, pgtype.BPCharOID:
		return batcher.Column{Type: batcher.TypeText, Length: max(modifier-header, 0), Padded: oid == pgtype.BPCharOID}
	case pgtype.BoolOID:
		return batcher.Column{Type: batcher.TypeBoolean}
	case pgtype.DateOID:
		return batcher.Column{Type: batcher.TypeDate}
	case pgtype.TimestampOID, pgtype.TimestamptzOID:
		c := batcher.Column{Type: batcher.TypeTimestamp}
		if oid == pgtype.TimestamptzOID {
			c.Type = batcher.TypeTimestampTZ
		}
		if modifier >= 0 {
			c.Tick = int(math.Pow10(6 - modifier))
		}
		return c
	case pgtype.JSONOID, pgtype.JSONBOID:
		return batcher.Column{Type: batcher.TypeJSON}
	case pgtype.UUIDOID:
		return batcher.Column{Type: batcher.TypeUUID}
	default:
		return batcher.Column{Type: batcher.TypeOther}
	}
}

var declaredTypes = map[batcher.Type]string{
	batcher.TypeUnknown:     "text",
	batcher.TypeText:        "text",
	batcher.TypeInteger:     "bigint",
	batcher.TypeDecimal:     "numeric",
	batcher.TypeBoolean:     "boolean",
	batcher.TypeDate:        "date",
	batcher.TypeTimestamp:   "timestamp",
	batcher.TypeTimestampTZ: "timestamptz",
	batcher.TypeJSON:        "jsonb",
}

// base returns the type to cast text to. It has no length or precision, since a cast would cut silently where an assignment fails.
func (tx *transaction) base(c batcher.Column) string {
	if base, ok := tx.bases[c.Native]; ok {
		return base
	}
	if c.Native != "" {
		return c.Native
	}
	return declaredTypes[c.Type]
}

// A schema change queues readers behind it while it waits, so it waits briefly and tries again.
const (
	lockTimeout  = "2s"
	lockAttempts = 10
)

func (tx *transaction) Alter(ctx context.Context, t *sink.Table, to batcher.Column) error {
	name, declared := sink.Quote(to.Name), declaredTypes[to.Type]
	change := fmt.Sprintf("ADD COLUMN %s %s", name, declared)
	if t.Index(to.Name) >= 0 {
		change = fmt.Sprintf("ALTER COLUMN %s TYPE %s USING %[1]s::%[2]s", name, declared)
	}
	return tx.changeSchema(ctx, "ALTER TABLE "+tx.Quoted()+" "+change)
}

func (tx *transaction) DropView(ctx context.Context, name string) error {
	return tx.changeSchema(ctx, "DROP VIEW "+sink.Quote(name))
}

func (tx *transaction) changeSchema(ctx context.Context, statement string) (err error) {
	for range lockAttempts {
		err = tx.exec(ctx, fmt.Sprintf("SAVEPOINT alteration; SET LOCAL lock_timeout = '%s'; %s; SET LOCAL lock_timeout = DEFAULT; RELEASE alteration", lockTimeout, statement))
		if e, ok := errors.AsType[serverError](err); !ok || e.Code != "55P03" {
			return err
		}
		if err := tx.exec(ctx, "ROLLBACK TO alteration; RELEASE alteration"); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
	return fmt.Errorf("other transactions keep the table in use: %w", err)
}
