package sink

import (
	"bytes"
	"context"
	"fmt"
	"regexp"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sql"
)

// Rows runs a statement that returns few rows, and returns copies of them.
func Rows(ctx context.Context, q Querier, statement string, args ...batcher.Value) ([]batcher.Row, error) {
	var rows []batcher.Row
	err := q.Query(ctx, statement, args, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			rows = append(rows, bytes.Clone(row))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}

// ownName matches the name of one of the loader's own tables, but not a pattern for names, which ends in _.
var ownName = regexp.MustCompile(`\b_loader_[a-z_]*[a-z]\b`)

// Statement returns the statement of this name in package sql, in the querier's dialect.
func Statement(q Querier, name string) string {
	traits := q.Dialect().Traits()
	statement := sql.Query(traits.Name, name)
	if traits.RecordsPrefix == "" {
		return statement
	}
	return ownName.ReplaceAllStringFunc(statement, func(table string) string { return traits.RecordsPrefix + table })
}

// Named is Rows for a statement of package sql.
func Named(ctx context.Context, q Querier, name string, args ...batcher.Value) ([]batcher.Row, error) {
	return Rows(ctx, q, Statement(q, name), args...)
}

// Version returns the version of the loader's own tables, which is 0 if there are none.
// It fails if they are newer than this program.
func Version(ctx context.Context, q Querier) (int, error) {
	rows, err := Named(ctx, q, "has records")
	if err != nil || rows[0].Value(0).Int() == 0 {
		return 0, err
	}
	rows, err = Named(ctx, q, "version")
	if err != nil {
		return 0, err
	}
	if len(rows) != 1 {
		return 0, fmt.Errorf("_loader_version has %d rows, and must have one", len(rows))
	}

	version := int(rows[0].Value(0).Int())
	known := len(sql.Migrations(q.Dialect().Traits().Name))
	if version > known {
		return 0, fmt.Errorf("the database was written by a newer loader: "+
			"its records are version %d, and this loader knows up to %d (upgrade the loader)", version, known)
	}
	return version, nil
}
