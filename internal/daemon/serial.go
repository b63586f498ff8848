package daemon

import (
	"context"
	"sync"

	"github.com/loader/loader/sink"
)

// serialDB starts the transactions of a database with one writer in the order in which they were asked for.
// The database's own lock is polled for, so a busy topic would starve everything else.
type serialDB struct {
	sink.DB
	// writer holds a token while a transaction is open. A channel serves those that wait for it in order.
	writer chan struct{}
}

func newSerialDB(db sink.DB) serialDB { return serialDB{DB: db, writer: make(chan struct{}, 1)} }

func (db serialDB) Begin(ctx context.Context, options sink.TxOptions) (sink.Tx, error) {
	select {
	case db.writer <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { <-db.writer })

	tx, err := db.DB.Begin(ctx, options)
	if err != nil {
		release()
		return nil, err
	}
	return serialTx{Tx: tx, release: release}, nil
}

// serialTx lets the next transaction start when it is closed.
type serialTx struct {
	sink.Tx
	release func()
}

func (tx serialTx) Close() {
	defer tx.release()
	tx.Tx.Close()
}
