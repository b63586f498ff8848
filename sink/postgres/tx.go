package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/migrate"
)

type transaction struct {
	*connection
	db                           *database
	schema, table, recordsSchema string
	reading                      bool   // it is only a snapshot
	triggers                     bool   // the table has some
	staging                      string // a table of ours that goes unless the transaction commits
	helpers                      []*connection
	bases                        map[string]string // by Column.Native, the type without its length or precision
	abort                        func()            // stops a COPY that is under way
}

// begin has the server notice within half a minute that our machine has died. By default it would keep our locks for hours.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL tcp_keepalives_idle = 15; SET LOCAL tcp_keepalives_interval = 5; SET LOCAL tcp_keepalives_count = 3"

func (d *database) Begin(ctx context.Context, table string) (sink.Tx, error) {
	c, err := d.connect(ctx, begin)
	if err != nil {
		return nil, err
	}
	tx := &transaction{connection: c, db: d, bases: map[string]string{}}
	if err := tx.prepare(ctx, table); err != nil {
		tx.Close()
		return nil, err
	}
	return tx, nil
}

func (tx *transaction) prepare(ctx context.Context, table string) error {
	if err := tx.migrate(ctx); err != nil {
		return err
	}
	if _, err := sink.Named(ctx, tx, "be durable"); err != nil || table == "" {
		return err
	}
	if err := tx.resolve(ctx, table); err != nil {
		return err
	}
	if err := tx.lock(ctx, tx.Quoted(), tx.db.options.Waiting); err != nil {
		return err
	}
	if err := tx.clearStaging(ctx); err != nil {
		return err
	}
	// Deferred constraints would fail the whole run at its end, and not the row that broke them.
	return tx.exec(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
}

// migrate commits on its own, so that runs on other tables need not wait for this one.
func (tx *transaction) migrate(ctx context.Context) error {
	if pending, err := migrate.Pending(ctx, tx); !pending {
		return err
	}
	if err := tx.lock(ctx, "migrations", nil); err != nil {
		return err
	}
	// Taking a table lock makes the session notice tables that were created while it waited.
	if err := tx.exec(ctx, "SELECT FROM pg_class LIMIT 0"); err != nil {
		return err
	}
	if err := migrate.Apply(ctx, tx); err != nil {
		return err
	}
	return tx.exec(ctx, "COMMIT; "+begin+"; "+settings)
}

// lockNumber must stay the same, for other releases to honour the lock.
func lockNumber(name string) uint64 { return xxh3.HashString("loader:" + name) }

// lock takes an advisory lock.
func (tx *transaction) lock(ctx context.Context, name string, waiting func()) error {
	number := batcher.IntegerValue(int64(lockNumber(name)))
	taken, err := sink.Named(ctx, tx, "try lock", number)
	if err != nil || taken[0].Value(0).Int() == 1 {
		return err
	}
	if waiting != nil {
		waiting()
	}
	_, err = sink.Named(ctx, tx, "lock", number)
	return err
}

func (tx *transaction) resolve(ctx context.Context, name string) error {
	quoted := func(name string) batcher.Value {
		schema, table, qualified := strings.Cut(name, ".")
		if !qualified {
			return batcher.TextValue(sink.Quote(name))
		}
		return batcher.TextValue(sink.Quote(schema) + "." + sink.Quote(table))
	}
	folded := strings.ToLower(name)
	schema, table := batcher.Value{Kind: batcher.Null}, folded
	if before, after, qualified := strings.Cut(folded, "."); qualified {
		schema, table = batcher.TextValue(before), after
	}
	rows, err := sink.Named(ctx, tx, "resolve", quoted(name), quoted(folded), schema, batcher.TextValue(table))
	if err == nil {
		tx.schema, tx.table, tx.recordsSchema = rows[0].Value(0).String(), rows[0].Value(1).String(), rows[0].Value(2).String()
	}
	return err
}

// Name leaves out the schema of the loader's own tables, which is the same whatever the search path.
func (tx *transaction) Name() string {
	if tx.schema == tx.recordsSchema {
		return tx.table
	}
	return tx.schema + "." + tx.table
}

func (tx *transaction) Quoted() string { return sink.Quote(tx.schema) + "." + sink.Quote(tx.table) }

// Check has nothing to do, since constraints were made immediate.
func (*transaction) Check(context.Context) error { return nil }

func (tx *transaction) Commit(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	results, err := tx.Exec(ctx, "COMMIT").ReadAll()
	switch {
	case err != nil && tx.IsClosed():
		return fmt.Errorf("%w: %w", sink.ErrCommitUnknown, sink.Unavailable(err))
	case err == nil && results[0].CommandTag.String() != "COMMIT":
		return errors.New("the server rolled the transaction back")
	case err == nil:
		tx.staging = ""
	}
	return explain(ctx, err)
}

func (tx *transaction) Close() {
	if tx.abort != nil {
		tx.abort()
	}
	for _, helper := range tx.helpers {
		helper.close()
	}
	tx.close()
	if tx.staging != "" {
		tx.db.drop(context.Background(), tx.staging)
		tx.staging = ""
	}
}
