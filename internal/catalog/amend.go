package catalog

import (
	"context"

	"github.com/loader/loader/sink"
)

// Amend changes the loader's records outside any run.
func Amend(ctx context.Context, db sink.DB, change func(sink.Tx) error) error {
	return amend(ctx, db, sink.TxOptions{}, change)
}

// AmendTable changes the records of one table outside any run, under the table's lock.
func AmendTable(ctx context.Context, db sink.DB, name string, change func(sink.Table) error) error {
	return amend(ctx, db, sink.TxOptions{Lock: []string{name}}, func(tx sink.Tx) error {
		table, err := tx.Open(ctx, name)
		if err != nil {
			return err
		}
		return change(table)
	})
}

func amend(ctx context.Context, db sink.DB, options sink.TxOptions, change func(sink.Tx) error) error {
	tx, err := db.Begin(ctx, options)
	if err != nil {
		return err
	}
	defer tx.Close()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}
