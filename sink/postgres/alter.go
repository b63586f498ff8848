package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (t *table) Alter(ctx context.Context, d *sink.Definition, to batcher.Column) error {
	t.tx.wrote = true
	name := quote.Name(to.Name)
	declared := declaredTypes[to.Type]
	change := fmt.Sprintf("ADD COLUMN %s %s", name, declared)
	if d.Index(to.Name) >= 0 {
		change = fmt.Sprintf("ALTER COLUMN %s TYPE %s USING %[1]s::%[2]s", name, declared)
	}
	return t.tx.changeSchema(ctx, "ALTER TABLE "+t.Quoted()+" "+change)
}

func (tx *transaction) DropView(ctx context.Context, name string) error {
	return tx.changeSchema(ctx, "DROP VIEW "+quote.Name(name))
}

// changeSchema waits briefly for the statement's lock and then tries again, since readers queue up behind it while it
// waits.
func (tx *transaction) changeSchema(ctx context.Context, statement string) error {
	const (
		attempts = 10
		before   = "SAVEPOINT alteration; SET LOCAL lock_timeout = '2s'; "
		after    = "; SET LOCAL lock_timeout = DEFAULT; RELEASE alteration"
	)
	var err error
	for range attempts {
		err = tx.conn.exec(ctx, before+statement+after)
		if !hasCode(err, codeLockNotAvailable) {
			return err
		}
		if err := tx.conn.exec(ctx, "ROLLBACK TO alteration; RELEASE alteration"); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
	return fmt.Errorf("other transactions keep the table in use: %w", err)
}
