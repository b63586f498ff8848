package distinct

import (
	"context"
	"math"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

// Send emits the stored windows that have changed since that was last done, all in one call.
func Send(ctx context.Context, job Job, emit Emit) error {
	r, err := job.rules()
	var due []Window
	if err == nil {
		err = catalog.Amend(ctx, job.DB, job.Table, func(tx sink.Tx) (err error) {
			due, err = shelf{tx, tx.Name(), r.every, r.kind}.unsent(ctx, math.MaxInt64, true)
			return err
		})
	}
	if err != nil {
		return err
	}
	return send(ctx, job, r, due, emit)
}

// unsent returns the closed windows that have not been emitted as they are now, and with open the others too.
func (s shelf) unsent(ctx context.Context, closed int64, open bool) (due []Window, err error) {
	above := int64(changed)
	if open {
		above = sentOpen
	}
	err = s.each(ctx, "unsent windows", s.args(closed, above), func(windows []Window) error {
		for _, w := range windows {
			w.Open, w.shards = w.end > closed, nil
			due = append(due, w)
		}
		return nil
	})
	return due, err
}

// send marks windows after it has emitted them, so each goes at least once. It
// holds no lock meanwhile, or a slow reader of the output would stop the database.
func send(ctx context.Context, job Job, r rules, due []Window, emit Emit) error {
	if len(due) == 0 {
		return nil
	}
	if err := emit(due); err != nil {
		return err
	}
	return catalog.Amend(ctx, job.DB, job.Table, func(tx sink.Tx) error {
		s := shelf{tx, tx.Name(), r.every, r.kind}
		for _, w := range due {
			state := int64(sent)
			if w.Open {
				state = sentOpen
			}
			if _, err := sink.Named(ctx, tx, "mark window sent", append([]batcher.Value{integer(w.Events), integer(state)}, s.args(w.start)...)...); err != nil {
				return err
			}
		}
		return nil
	})
}
