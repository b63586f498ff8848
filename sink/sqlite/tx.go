package sqlite

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/migrate"
	"github.com/loader/loader/sink/sqlite/internal/btree"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

type transaction struct {
	*connection
	db           *database
	name         string
	withoutRowID bool
	// resolvesConflicts is set if the table has ON CONFLICT clauses.
	resolvesConflicts bool
	draft             *draft // set if the database file is new
	statements        map[string]*native.Stmt
}

// pollInterval is how long a wait for another writer goes without looking for cancellation.
const pollInterval = 50 * time.Millisecond

func (d *database) Begin(ctx context.Context, table string) (sink.Tx, error) {
	tx := &transaction{db: d, name: strings.TrimPrefix(table, "main."), statements: map[string]*native.Stmt{}}
	waiting := sync.OnceFunc(func() {
		if d.options.Waiting != nil {
			d.options.Waiting()
		}
	})
	for {
		err := tx.lock(ctx)
		if err == nil {
			err = tx.prepare(ctx)
		}
		if err == nil {
			return tx, nil
		}
		tx.Close()
		if !native.IsBusy(err) && !errors.Is(err, errDraftTaken) {
			return nil, err
		}
		waiting()
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(pollInterval):
		}
	}
}

// lock takes the write lock: on the database, or on its draft if there is no database yet.
func (tx *transaction) lock(ctx context.Context) (err error) {
	if tx.draft, err = openDraft(tx.db.path); err != nil {
		return err
	}
	settings := []string{fmt.Sprintf("PRAGMA cache_size = %d", -tx.db.options.Memory/2/1024), "PRAGMA fullfsync = 1"}
	if dir := tx.db.options.TempDir; dir != "" {
		settings = append(settings, "PRAGMA temp_store_directory = '"+strings.ReplaceAll(dir, "'", "''")+"'")
	}
	if tx.draft != nil {
		// A draft is thrown away unless all goes well, and is synced before it is published.
		tx.connection, err = tx.db.connect(tx.draft.path, "mode=rw&nolock=1", 0)
		settings = append(settings, fmt.Sprint("PRAGMA page_size = ", btree.PageSize), "PRAGMA journal_mode = MEMORY", "PRAGMA synchronous = OFF")
	} else {
		tx.connection, err = tx.db.connect(tx.db.path, "mode=rwc", pollInterval)
		settings = append(settings, "PRAGMA journal_mode = WAL", "PRAGMA threads = 2")
	}
	if err != nil {
		return err
	}
	return tx.exec(ctx, append(settings, "BEGIN IMMEDIATE", "PRAGMA busy_timeout = 1000")...)
}

func (tx *transaction) prepare(ctx context.Context) error {
	if err := migrate.Apply(ctx, tx); err != nil {
		return err
	}
	encoding, err := sink.Rows(ctx, tx, "PRAGMA encoding")
	if err != nil {
		return err
	}
	tx.UTF8 = encoding[0].Value(0).String() == "UTF-8"
	found, err := sink.Named(ctx, tx, "table", batcher.TextValue(tx.name))
	if len(found) > 0 {
		tx.name = found[0].Value(0).String()
	}
	return err
}

func (tx *transaction) Name() string { return tx.name }

func (tx *transaction) Quoted() string { return sink.Quote(tx.name) }

// maxStatements bounds the cache, since each set of changed columns has its own statement.
const maxStatements = 256

// statement returns a cached statement, valid until the next call.
func (tx *transaction) statement(key string, text func() string) (*native.Stmt, error) {
	if stmt, ok := tx.statements[key]; ok {
		return stmt, nil
	}
	if len(tx.statements) == maxStatements {
		tx.forgetStatements()
	}
	stmt, err := tx.Compile(text())
	if err == nil {
		tx.statements[key] = stmt
	}
	return stmt, err
}

func (tx *transaction) cached(text string) (*native.Stmt, error) {
	return tx.statement(text, func() string { return text })
}

func (tx *transaction) forgetStatements() {
	for _, stmt := range tx.statements {
		stmt.Close()
	}
	clear(tx.statements)
}

func (tx *transaction) Check(context.Context) error {
	if tx.HasDeferredViolations() {
		return errors.New("a deferred FOREIGN KEY constraint failed")
	}
	return nil
}

func (tx *transaction) Commit(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	tx.forgetStatements()
	if err := tx.exec(ctx, "COMMIT"); err != nil || tx.draft == nil {
		return err
	}
	tx.disconnect()
	return tx.draft.publish()
}

func (tx *transaction) disconnect() {
	if tx.connection != nil {
		tx.forgetStatements()
		tx.close()
		tx.connection = nil
	}
}

func (tx *transaction) Close() {
	tx.disconnect()
	if tx.draft != nil {
		tx.draft.discard()
		tx.draft = nil
	}
}
