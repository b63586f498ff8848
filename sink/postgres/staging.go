package postgres

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// One backend cannot keep a disk and several cores busy. So a large new table is
// filled and indexed by helpers, under a staging name, and the run's transaction renames it.

// stagingBegin need not wait for the disk: the run's own commit comes later in the log, and does.
const stagingBegin = "BEGIN; SET LOCAL synchronous_commit = off; SET LOCAL " + indexMemory

// stage returns nil if the table has to be filled in the transaction itself.
func (tx *transaction) stage(ctx context.Context, t *sink.Table, parts int) (sink.Bulk, error) {
	helpers := tx.openHelpers(ctx, parts, stagingBegin)
	if len(helpers) < 2 {
		return nil, nil
	}
	// The name holds the number of the table's lock, which shows whether the run is alive.
	number := lockNumber(tx.Quoted())
	name := fmt.Sprintf("_loader_staging_%d_%d_%s", number>>32, uint32(number), strings.ToLower(rand.Text()[:8]))
	tx.staging = sink.Quote(tx.schema) + "." + name
	// A vacuum that started meanwhile would hold up the indexes.
	err := helpers[0].exec(ctx, definition(tx.staging, t, ", autovacuum_enabled = false")+"; COMMIT; "+stagingBegin)
	if err != nil {
		return nil, err
	}
	c := tx.startCopy(ctx, t, fmt.Sprintf("COPY %s FROM STDIN (FORMAT binary)", tx.staging), helpers...)
	c.finish = func(ctx context.Context) error {
		for _, helper := range helpers {
			if err := helper.exec(ctx, "COMMIT; "+stagingBegin); err != nil {
				return err
			}
		}
		return tx.adopt(ctx, t, name, helpers)
	}
	return c, nil
}

// adopt builds the staging table's indexes side by side, and makes it the run's table.
func (tx *transaction) adopt(ctx context.Context, t *sink.Table, name string, helpers []*connection) error {
	statements := fmt.Sprintf("ALTER TABLE %s RENAME TO %s; ALTER TABLE %s RESET (autovacuum_enabled)", tx.staging, sink.Quote(tx.table), tx.Quoted())
	building, buildCtx := errgroup.WithContext(ctx)
	for i, key := range append([][]int{t.Locator}, t.Keys...) {
		index := fmt.Sprint(name, "_", i)
		building.Go(func() error {
			return helpers[i].exec(buildCtx, fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s); COMMIT", index, tx.staging, quote.List(t, key)))
		})
		suffix, kind := "_pkey", "PRIMARY KEY"
		if i > 0 {
			suffix, kind = "_key", "UNIQUE"
		}
		free, err := sink.Named(ctx, tx, "free name", batcher.TextValue(tx.schema), batcher.TextValue(tx.table), batcher.TextValue(suffix))
		if err != nil {
			_ = building.Wait()
			return err
		}
		statements += fmt.Sprintf(", ADD CONSTRAINT %s %s USING INDEX %s", sink.Quote(free[0].Value(0).String()), kind, index)
	}
	if err := building.Wait(); err != nil {
		return err
	}
	return tx.exec(ctx, statements)
}

// clearStaging drops the staging tables of runs that were killed.
func (tx *transaction) clearStaging(ctx context.Context) error {
	stale, err := sink.Named(ctx, tx, "stale staging")
	for _, table := range stale {
		tx.db.drop(ctx, table.Value(0).String())
	}
	return err
}

// drop commits at once, so as to hold up no other run. If it fails, the next run tries again.
func (d *database) drop(ctx context.Context, staging string) {
	ctx, cancel := context.WithTimeout(ctx, 2*helperTimeout)
	defer cancel()
	if c, err := d.connect(ctx, "BEGIN"); err == nil {
		_ = c.exec(ctx, "DROP TABLE IF EXISTS "+staging+"; COMMIT")
		c.close()
	}
}
