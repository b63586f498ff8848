package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

const indexMemory = "maintenance_work_mem = '256MB'"

func (tx *transaction) Create(ctx context.Context, t *sink.Table, parts int) (sink.Bulk, error) {
	found, err := sink.Named(ctx, tx, "schema", batcher.TextValue(tx.schema))
	if err != nil {
		return nil, err
	}
	statements := definition(tx.Quoted(), t, "")
	switch exists, published := found[0].Value(0).Int() == 1, found[0].Value(1).Int() == 1; {
	case !exists: // IF NOT EXISTS would need the privilege even where the schema exists
		statements = "CREATE SCHEMA " + sink.Quote(tx.schema) + "; " + statements
	case parts > 1 && !published: // a subscriber would get rows for a table that it does not have
		if bulk, err := tx.stage(ctx, t, parts); bulk != nil || err != nil {
			return bulk, err
		}
	}
	if err := tx.exec(ctx, statements); err != nil {
		return nil, err
	}
	// FREEZE spares the server a later pass that would rewrite every page.
	c := tx.startCopy(ctx, t, fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary, FREEZE)", tx.Quoted()), tx.connection)
	c.finish = func(ctx context.Context) error {
		statements := fmt.Sprintf("SET LOCAL %s; ALTER TABLE %s ADD PRIMARY KEY (%s)", indexMemory, tx.Quoted(), quote.List(t, t.Locator))
		if len(t.Keys) > 0 {
			statements += fmt.Sprintf(", ADD UNIQUE (%s)", quote.List(t, t.Keys[0]))
		}
		return tx.exec(ctx, statements)
	}
	return c, nil
}

func definition(name string, t *sink.Table, options string) string {
	columns := quote.Columns(t, t.All(), ", ", func(i int, name string, c batcher.Column) string {
		switch {
		case i == t.Locator[0]:
			return name + " bigint CONSTRAINT id_not_null NOT NULL"
		case len(t.Keys) > 0 && slices.Contains(t.Keys[0], i) && c.Type == batcher.TypeText:
			return name + ` text COLLATE "C"` // keys are compared byte by byte, which also indexes much faster
		}
		return name + " " + declaredTypes[c.Type]
	})
	// Spare room lets an update stay on its page and leave the indexes alone.
	return fmt.Sprintf("CREATE TABLE %s (%s) WITH (fillfactor = 95%s)", name, columns, options)
}

func (tx *transaction) Append(ctx context.Context, table string, rows *batcher.Batch) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	types, data := make([]batcher.Type, rows.Rows[0].Width()), []byte(copyHeader)
	values := make([]batcher.Value, len(types))
	for _, row := range rows.Rows {
		data = appendRow(data, row.AppendValues(values[:0], len(values)), types)
	}
	_, err := tx.CopyFrom(ctx, bytes.NewReader(data), fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary)", sink.Quote(table)))
	return explain(ctx, err)
}
