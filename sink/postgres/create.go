package postgres

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (tx *transaction) Create(ctx context.Context, t *sink.Table) (sink.Bulk, error) {
	found, err := sink.Named(ctx, tx, "has schema", batcher.TextValue(tx.schema))
	if err != nil {
		return nil, err
	}
	if found[0].Value(0).Int() == 0 { // IF NOT EXISTS would need the privilege even where the schema exists
		if err := tx.exec(ctx, "CREATE SCHEMA "+quote.Name(tx.schema)); err != nil {
			return nil, err
		}
	}
	columns := quote.Columns(t, t.All(), ", ", func(i int, name string, c sink.Column) string {
		switch {
		case i == t.Locator[0]:
			return name + " bigint NOT NULL"
		case len(t.Keys) > 0 && slices.Contains(t.Keys[0], i) && c.Type == batcher.TypeText:
			return name + ` text COLLATE "C"` // keys are compared byte by byte, which also indexes much faster
		}
		return name + " " + declaredTypes[c.Type]
	})
	// Spare room lets an update stay on its page and leave the indexes alone.
	if err := tx.exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s) WITH (fillfactor = 95)", tx.quoted(), columns)); err != nil {
		return nil, err
	}
	c := &copier{tx: tx, table: t, done: make(chan error, 1)}
	for _, column := range t.Columns {
		c.types = append(c.types, column.Type)
	}
	c.start(ctx)
	return c, nil
}

// copier fills a new table through one binary COPY.
type copier struct {
	tx    *transaction
	table *sink.Table
	types []batcher.Type
	pipe  *io.PipeWriter
	done  chan error
}

func (c *copier) start(ctx context.Context) {
	rows, pipe := io.Pipe()
	c.pipe = pipe
	c.tx.abort = func() {
		pipe.CloseWithError(context.Canceled)
		<-c.done
	}
	go func() {
		defer close(c.done)
		all := io.MultiReader(bytes.NewReader([]byte(copyHeader)), rows)
		// FREEZE spares the server a later pass that would rewrite every page.
		_, err := c.tx.CopyFrom(ctx, all, fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary, FREEZE)", c.tx.quoted()))
		err = explain(ctx, err)
		rows.CloseWithError(err)
		c.done <- err
	}()
}

func (c *copier) Encode(b *batcher.Batch) {
	for _, row := range b.Rows {
		b.Encoded = appendRow(b.Encoded, row, c.types)
	}
}

func (c *copier) Write(_ context.Context, b *batcher.Batch) error {
	_, err := c.pipe.Write(b.Encoded)
	return err
}

func (*copier) WantsKeys() bool { return false }

func (c *copier) Finish(ctx context.Context, _ func(func(*batcher.Batch) error) error) error {
	_ = c.pipe.Close()
	if err := <-c.done; err != nil {
		return err
	}
	statements := fmt.Sprintf("SET LOCAL maintenance_work_mem = '256MB'; ALTER TABLE %s ADD PRIMARY KEY (%s)", c.tx.quoted(), quote.List(c.table, c.table.Locator))
	if len(c.table.Keys) > 0 {
		statements += fmt.Sprintf(", ADD UNIQUE (%s)", quote.List(c.table, c.table.Keys[0]))
	}
	return c.tx.exec(ctx, statements)
}

func (tx *transaction) Append(ctx context.Context, table string, rows *batcher.Batch) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	types, data := make([]batcher.Type, rows.Rows[0].Width()), []byte(copyHeader)
	for _, row := range rows.Rows {
		data = appendRow(data, row, types)
	}
	_, err := tx.CopyFrom(ctx, bytes.NewReader(data), fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary)", quote.Name(table)))
	return explain(ctx, err)
}
