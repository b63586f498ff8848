package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (tx *transaction) Create(ctx context.Context, t *sink.Table, _ int) (sink.Bulk, error) {
	columns := quote.Columns(t, t.All(), ", ", func(i int, _ string, c batcher.Column) string {
		if i == t.Locator[0] {
			return definition(c) + " PRIMARY KEY"
		}
		return definition(c)
	})
	if err := tx.exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", tx.Quoted(), columns)); err != nil {
		return nil, err
	}
	if tx.draft == nil {
		return &inserter{tx, t}, nil
	}
	return tx.newPageWriter(ctx, t)
}

// createIndex makes the key's index, under a name that is free, and returns that name.
func (tx *transaction) createIndex(ctx context.Context, t *sink.Table) (string, error) {
	for name := tx.name + "_key"; ; name += "_" {
		taken, err := sink.Named(ctx, tx, "definition", batcher.TextValue(name))
		if err != nil {
			return "", err
		}
		if len(taken) == 0 {
			return name, tx.exec(ctx, fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", sink.Quote(name), tx.Quoted(), quote.List(t, t.Keys[0])))
		}
	}
}

func (tx *transaction) Append(ctx context.Context, table string, rows *batcher.Batch) error {
	if len(rows.Rows) == 0 {
		return nil
	}
	values := sequence(rows.Rows[0].Width())
	stmt, err := tx.cached(fmt.Sprintf("INSERT INTO %s VALUES (?%s)", sink.Quote(table), strings.Repeat(", ?", len(values)-1)))
	for i := 0; i < len(rows.Rows) && err == nil; i++ {
		err = stmt.Run(rows.Rows[i], values)
	}
	if err != nil {
		return err
	}
	return context.Cause(ctx)
}

// inserter fills a new table in a database that others may be reading.
type inserter struct {
	tx    *transaction
	table *sink.Table
}

func (*inserter) Encode(*batcher.Batch) {}

func (*inserter) WantsKeys() bool { return false }

func (w *inserter) Write(ctx context.Context, b *batcher.Batch) error {
	return w.tx.Append(ctx, w.tx.name, b)
}

func (w *inserter) Finish(ctx context.Context, _ func(func(*batcher.Batch) error) error) (err error) {
	if len(w.table.Keys) > 0 {
		_, err = w.tx.createIndex(ctx, w.table)
	}
	return err
}
