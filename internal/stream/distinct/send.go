package distinct

import (
	"context"
	"math"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Send emits the stored windows that have changed since they were last emitted, all in one call.
func Send(ctx context.Context, job Job, emit Emit) error {
	s, err := parseSettings(job)
	if err != nil {
		return err
	}

	var due []Window
	err = catalog.AmendTable(ctx, job.DB, job.Table, func(table sink.Table) error {
		var err error
		due, err = newWindowStore(table, s).unsent(ctx, math.MaxInt64, true)
		return err
	})
	if err != nil {
		return err
	}
	return send(ctx, job, s, due, emit)
}

// send marks windows only after it has emitted them, so each is emitted at least once.
// It holds no lock while it emits, or a slow reader of the output would stop the database.
func send(ctx context.Context, job Job, s settings, due []Window, emit Emit) error {
	if len(due) == 0 {
		return nil
	}
	if err := emit(due); err != nil {
		return err
	}
	return catalog.AmendTable(ctx, job.DB, job.Table, func(table sink.Table) error {
		store := newWindowStore(table, s)
		for _, w := range due {
			if err := store.markSent(ctx, w); err != nil {
				return err
			}
		}
		return nil
	})
}
