package catalog

import (
	"context"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sql"
)

func text(s string) batcher.Value { return batcher.TextValue(storable(s)) }

// storable makes a message or a file's name fit a text column in any database.
func storable(s string) string { return strings.ReplaceAll(strings.ToValidUTF8(s, "?"), "\x00", `\0`) }

var integer = batcher.IntegerValue

func eachRow(ctx context.Context, q sink.Querier, name string, args []batcher.Value, visit func(batcher.Row) error) error {
	return q.Query(ctx, sql.Query(string(q.Traits().Dialect), name), args, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	})
}

// Identity returns a few random letters that the database keeps.
func Identity(ctx context.Context, q sink.Querier) (string, error) {
	rows, err := sink.Named(ctx, q, "identity")
	if len(rows) == 0 {
		return "", err
	}
	return rows[0].Value(0).String(), nil
}

// Amend changes the loader's records outside any run, under a table's lock.
func Amend(ctx context.Context, db sink.DB, table string, change func(sink.Tx) error) error {
	tx, err := db.Begin(ctx, table)
	if err != nil {
		return err
	}
	defer tx.Close()
	if err := change(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}
