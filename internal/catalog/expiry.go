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
	if err := r.dropData(ctx, table, r.changeStore().expiry()); err != nil {
		return err
	}
	if !r.IsBatch() {
		if err := r.dropData(ctx, table, "expire rejects"); err != nil {
			return err
		}
		return r.amend(ctx, table, "expire run")
	}
	if r.Rejected == 0 {
		return r.amend(ctx, table, "forget run")
	}
	if err := r.amend(ctx, table, "expire batch with rejects"); err != nil {
		return err
	}
	return forgetOldBatches(ctx, table)
}

func forgetOldBatches(ctx context.Context, table sink.Table) error {
	batches, err := queryRuns(ctx, table, "old batches with rejects", text(table.Name()), integer(keepBatches))
	if err != nil {
		return err
	}
	for _, batch := range batches {
		if err := batch.dropData(ctx, table, "expire rejects"); err != nil {
			return err
		}
		if err := batch.amend(ctx, table, "forget run"); err != nil {
			return err
		}
	}
	return nil
}

// dropData runs a statement on the positions of one part.
func (r *Run) dropData(ctx context.Context, q sink.Querier, statement string) error {
	after, last := r.positions()
	return exec(ctx, q, statement, integer(r.Number), integer(after), integer(last))
}

// amend runs a statement on the record of one part.
func (r *Run) amend(ctx context.Context, q sink.Querier, statement string) error {
	return exec(ctx, q, statement, integer(r.Number), integer(r.Part))
}
