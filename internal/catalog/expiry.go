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

// expire drops the undo data and rejects of the table's older runs. A topic has no end, so its batches lose their records too.
func (m *Memory) expire(ctx context.Context, tx sink.Tx) error {
	runs, err := queryRuns(ctx, tx, "expiring runs", text(tx.Name()), integer(int64(cmp.Or(m.KeepRuns, defaultKeepRuns)-1)))
	for i := 0; i < len(runs) && err == nil; i++ {
		switch r := runs[i]; {
		case !r.IsBatch():
			err = onRun(ctx, tx, r.Number, "expire changes", "expire rejects", "expire run")
		case r.Rejected == 0:
			err = onRun(ctx, tx, r.Number, "expire changes", "forget run")
		default:
			err = cmp.Or(onRun(ctx, tx, r.Number, "expire changes", "expire batch with rejects"), forgetBatches(ctx, tx))
		}
	}
	return err
}

func forgetBatches(ctx context.Context, tx sink.Tx) error {
	old, err := sink.Named(ctx, tx, "old batches with rejects", text(tx.Name()), integer(keepBatches))
	for i := 0; i < len(old) && err == nil; i++ {
		err = onRun(ctx, tx, old[i].Value(0).Int(), "expire rejects", "forget run")
	}
	return err
}

func onRun(ctx context.Context, tx sink.Tx, number int64, statements ...string) error {
	for _, name := range statements {
		if _, err := sink.Named(ctx, tx, name, integer(number)); err != nil {
			return err
		}
	}
	return nil
}
