package postgres

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

const (
	beginSnapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
	// maxIdle is how many connections wait for the next Read, which they make several times faster.
	maxIdle = 8
)

// reader returns a connection in a snapshot: an idle one, unless the server has dropped those.
func (d *database) reader(ctx context.Context) (*connection, error) {
	for {
		select {
		case c := <-d.idle:
			if c.exec(ctx, beginSnapshot+"; "+settings) == nil {
				return c, nil
			}
			c.close()
		default:
			return d.connect(ctx, beginSnapshot)
		}
	}
}

func (d *database) Close() {
	for len(d.idle) > 0 {
		(<-d.idle).close()
	}
}

func (d *database) Read(ctx context.Context, table string, use func(sink.Snapshot) error) error {
	c, err := d.reader(ctx)
	if err != nil {
		return err
	}
	tx := &transaction{connection: c, db: d, bases: map[string]string{}, reading: true}
	if table != "" {
		err = tx.open(ctx, table)
	}
	if err == nil {
		err = use(tx)
	}
	if err == nil && !c.IsBusy() && c.exec(ctx, "ROLLBACK") == nil {
		select {
		case d.idle <- c:
			return nil
		default:
		}
	}
	c.close()
	return err
}

// open locks a table and only then takes the snapshot: an older one would see a table that was since rewritten as empty.
func (tx *transaction) open(ctx context.Context, table string) error {
	found, err := sink.FindRelation(ctx, tx, table)
	if err != nil {
		return err
	}
	tx.schema, tx.table = found.Schema, found.Plain
	if tx.table == table {
		tx.recordsSchema = tx.schema
	}
	if found.IsView {
		return nil
	}
	return tx.exec(ctx, "ROLLBACK; "+beginSnapshot+"; "+settings+"; LOCK "+tx.Quoted()+" IN ACCESS SHARE MODE")
}

// Confined uses a connection of its own, so nothing that the statement sets or locks outlives it.
func (d *database) Confined(ctx context.Context, statement string, visit func(*batcher.Batch) error) error {
	begin := "BEGIN READ ONLY"
	if deadline, ok := ctx.Deadline(); ok { // in case the request to cancel is lost
		begin += fmt.Sprint("; SET LOCAL statement_timeout = ", time.Until(deadline).Milliseconds()+1000)
	}
	c, err := d.connect(ctx, begin)
	if err != nil {
		return err
	}
	defer c.close()
	role, err := sink.Named(ctx, c, "is privileged")
	if err != nil {
		return err
	}
	if role[0].Value(1).Int() == 1 {
		return fmt.Errorf("the role %s %w", role[0].Value(0), sink.ErrPrivileged)
	}
	c.Frontend().SetMaxBodyLen(sink.MaxConfinedRow)
	err = c.Query(ctx, statement, nil, visit)
	if e, ok := errors.AsType[serverError](err); ok && e.Code == readOnlyCode { // here that is no sign of a standby
		return errors.New(e.Error())
	}
	if _, ok := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); ok {
		return errors.New("a row of the result is too long")
	}
	return err
}
