package catalog

import (
	"cmp"
	"context"

	"github.com/loader/loader/sink"
)

const (
	defaultKeepRuns = 30
	// keepBatches is how many of a topic's batches keep their rejects. A few seconds' worth would be of no use.
	keepBatches = 1000
)

// expire drops the undo data and rejects of the table's older runs.
func expire(ctx context.Context, table sink.Table, keepRuns int) error {
	earlier := int64(cmp.Or(keepRuns, defaultKeepRuns) - 1)
	runs, err := queryRuns(ctx, table, "expiring runs", text(table.Name()), integer(earlier))
	if err != nil {
		return err
	}
	for _, r := range runs {
		if err := expireRun(ctx, table, r); err != nil {
			return err
		}
	}
	return nil
}

// expireRun also drops the record of a topic's batch, since a topic has no end.
func expireRun(ctx context.Context, table sink.Table, r *Run) error {
	if err := execForRun(ctx, table, r.Number, r.changeStore().expiry()); err != nil {
		return err
	}
	if !r.IsBatch() {
		return execForRun(ctx, table, r.Number, "expire rejects", "expire run")
	}
	if r.Rejected == 0 {
		return execForRun(ctx, table, r.Number, "forget run")
	}
	if err := execForRun(ctx, table, r.Number, "expire batch with rejects"); err != nil {
		return err
	}
	return forgetOldBatches(ctx, table)
}

func forgetOldBatches(ctx context.Context, table sink.Table) error {
	batches, err := sink.Named(ctx, table, "old batches with rejects", text(table.Name()), integer(keepBatches))
	if err != nil {
		return err
	}
	for _, batch := range batches {
		if err := execForRun(ctx, table, batch.Value(0).Int(), "expire rejects", "forget run"); err != nil {
			return err
		}
	}
	return nil
}

func execForRun(ctx context.Context, q sink.Querier, number int64, statements ...string) error {
	for _, name := range statements {
		if err := exec(ctx, q, name, integer(number)); err != nil {
			return err
		}
	}
	return nil
}
