package daemon

import (
	"context"
	"sync"

	"github.com/loader/loader/sink"
)

// takingTurns serves a database's one writer in order. SQLite's own lock is polled for, so a busy topic would starve everything else.
type takingTurns struct {
	sink.DB
	turn chan struct{}
}

type turn struct {
	sink.Tx
	end func()
}

func (t takingTurns) Begin(ctx context.Context, table string) (sink.Tx, error) {
	select {
	case t.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	end := sync.OnceFunc(func() { <-t.turn })
	tx, err := t.DB.Begin(ctx, table)
	if err != nil {
		end()
		return nil, err
	}
	return turn{tx, end}, nil
}

func (t turn) Close() {
	defer t.end()
	t.Tx.Close()
}
