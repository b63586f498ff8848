package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

func (t *table) Describe(ctx context.Context) (*sink.Definition, error) {
	found, err := t.ask(ctx, "table")
	if err != nil || len(found) == 0 {
		return nil, err
	}
	kind := found[0].Value(1).String()
	if kind != "table" && !t.tx.conn.readOnly {
		return nil, fmt.Errorf("%s is not a plain table: its type is %s", t.name, kind)
	}
	t.withoutRowID = isTrue(found[0].Value(2))
	t.hasConflictClauses = isTrue(found[0].Value(3))

	columns, primary, err := t.describeColumns(ctx)
	if err != nil {
		return nil, err
	}
	keys, primaryHasIndex, err := t.describeKeys(ctx)
	if err != nil {
		return nil, err
	}
	d := &sink.Definition{Columns: columns, Keys: keys}
	if kind == "view" {
		return d, nil
	}

	switch {
	case t.withoutRowID:
		d.Locator = d.Keys[0]
	case len(primary) == 1 && !primaryHasIndex:
		// A primary key with no index of its own is the rowid, for which NULL asks for the next number.
		d.Locator = primary
		d.Keys = append([][]int{primary}, d.Keys...)
		d.Columns[primary[0]].Default = "NULL"
	default:
		d.Locator = []int{len(d.Columns)}
		d.Columns = append(d.Columns, batcher.Column{Name: "_rowid_", Type: batcher.TypeInteger, Hidden: true})
	}
	return d, nil
}

// describeColumns also returns the positions of the columns that are in the primary key.
func (t *table) describeColumns(ctx context.Context) (columns []batcher.Column, primary []int, err error) {
	rows, err := t.ask(ctx, "columns")
	if err != nil {
		return nil, nil, err
	}
	for position, row := range rows {
		c := describeType(row.Value(1).String())
		c.Name = row.Value(0).String()
		c.NotNull = isTrue(row.Value(2))
		c.Default = row.Value(3).String()
		c.Generated = isTrue(row.Value(5))
		columns = append(columns, c)
		if isTrue(row.Value(4)) {
			primary = append(primary, position)
		}
	}
	return columns, primary, nil
}

// describeKeys lists the unique indexes that are on plain columns, and reports whether one is the primary key's.
func (t *table) describeKeys(ctx context.Context) (keys [][]int, hasPrimary bool, err error) {
	// There is a row for each column of each unique index, and those of one index come together.
	rows, err := t.ask(ctx, "keys")
	if err != nil {
		return nil, false, err
	}
	for i, row := range rows {
		if i == 0 || row.Value(0).String() != rows[i-1].Value(0).String() {
			keys = append(keys, nil)
		}
		last := len(keys) - 1
		keys[last] = append(keys[last], int(row.Value(1).Int()))
		hasPrimary = hasPrimary || isTrue(row.Value(2))
	}

	hasExpression := func(key []int) bool { return slices.Min(key) < 0 }
	return slices.DeleteFunc(keys, hasExpression), hasPrimary, nil
}

// describeType follows SQLite's rules of affinity, and honours the sizes that SQLite itself ignores.
func describeType(declared string) batcher.Column {
	affinity := affinityOf(declared)
	c := batcher.Column{
		Type:          batcher.TypeOther,
		Native:        declared,
		Database:      product,
		StoresAsGiven: true,
		Narrows:       affinity == numericAffinity,
	}

	name, size, scale := parseType(declared)
	switch {
	case mentions(name, "INT") && !mentions(name, "POINT", "INTERVAL"):
		c.Type = batcher.TypeInteger
		c.Bits = 64
	case mentions(name, "JSON"):
		c.Type = batcher.TypeJSON
	case affinity == textAffinity:
		c.Type = batcher.TypeText
		c.Length = size
	case affinity == realAffinity:
		c.Type = batcher.TypeDecimal
		c.Bits = 64
	case mentions(name, "NUMERIC", "DECIMAL", "NUMBER"):
		c.Type = batcher.TypeDecimal
		c.Bits = 64
		c.Precision = size
		c.Scale = scale
	case mentions(name, "BOOL"):
		c.Type = batcher.TypeBoolean
	case mentions(name, "TIMESTAMPTZ", "WITH TIME ZONE"):
		c.Type = batcher.TypeTimestampTZ
	case mentions(name, "TIMESTAMP", "DATETIME"):
		c.Type = batcher.TypeTimestamp
		c.AnyZone = true
	case mentions(name, "DATE"):
		c.Type = batcher.TypeDate
	case mentions(name, "UUID"):
		c.Type = batcher.TypeUUID
	}
	return c
}

// parseType splits a type such as NUMERIC(6, 2). A size or a scale that is missing is 0.
func parseType(declared string) (name string, size, scale int) {
	name, numbers, _ := strings.Cut(declared, "(")
	first, second, _ := strings.Cut(strings.TrimSuffix(numbers, ")"), ",")
	size, _ = strconv.Atoi(strings.TrimSpace(first))
	scale, _ = strconv.Atoi(strings.TrimSpace(second))
	return name, size, scale
}
