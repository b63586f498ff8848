// Package migrate brings the loader's own tables up to date.
package migrate

import (
	"context"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sql"
)

// Pending reports whether Apply has anything to do.
func Pending(ctx context.Context, q sink.Querier) (bool, error) {
	version, err := sink.Version(ctx, q)
	return err == nil && version < len(sql.Migrations(string(q.Traits().Dialect))), err
}

// Apply runs the migrations that the database lacks, in a transaction that keeps other loaders out.
func Apply(ctx context.Context, tx sink.Querier) error {
	version, err := sink.Version(ctx, tx)
	if err != nil {
		return err
	}
	for _, statements := range sql.Migrations(string(tx.Traits().Dialect))[version:] {
		version++
		for _, statement := range statements {
			if err := tx.Query(ctx, statement, nil, nil); err != nil {
				return fmt.Errorf("creating version %d of the loader's own tables: %w", version, err)
			}
		}
		if _, err := sink.Named(ctx, tx, "set version", batcher.IntegerValue(int64(version))); err != nil {
			return err
		}
	}
	return nil
}
