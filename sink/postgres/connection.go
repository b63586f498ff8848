package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// visitor is given the batches of a query's result.
type visitor = func(*batcher.Batch) error

// connection is a [sink.Querier] on one connection, for one goroutine at a time.
type connection struct {
	pg         *pgconn.PgConn
	batchBytes int
}

// settings makes values come back in a form that reads the same everywhere. Each lasts only for the transaction, so a
// connection pooler passes nothing on.
const settings = "SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; " +
	"SET LOCAL jit = off"

// connect opens a connection, and starts a transaction with the statements in begin.
func (db *database) connect(ctx context.Context, begin string) (*connection, error) {
	pg, err := pgconn.ConnectConfig(ctx, db.config)
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, sink.Unavailable(err)
	}

	c := &connection{pg: pg, batchBytes: db.options.BatchBytes}
	if err := c.exec(ctx, begin+"; "+settings); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close rolls back any open transaction, which the server also does if the connection just drops.
// It can be called again.
func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = c.pg.Close(ctx)
	select {
	case <-c.pg.CleanupDone(): // A cancelled statement has been stopped on the server too.
	case <-ctx.Done():
	}
}

func (*connection) Dialect() sink.Dialect { return dialect{} }

// exec runs statements that have no parameters, in one round trip.
func (c *connection) exec(ctx context.Context, statements string) error {
	return explain(ctx, c.pg.Exec(ctx, statements).Close())
}

// execAll is exec for a list, which may be empty.
func (c *connection) execAll(ctx context.Context, statements []string) error {
	if len(statements) == 0 {
		return nil
	}
	return c.exec(ctx, strings.Join(statements, "; "))
}

func (c *connection) Query(ctx context.Context, statement string, args []batcher.Value, visit visitor) error {
	_, err := c.query(ctx, statement, args, visit)
	return err
}

// query is Query, and also returns what kind of statement it was. If visit fails, the rest of the result is left
// unread, and the connection is good only for closing.
func (c *connection) query(
	ctx context.Context, statement string, args []batcher.Value, visit visitor,
) (pgconn.CommandTag, error) {
	result := c.pg.ExecParams(ctx, statement, textParameters(args), nil, nil, nil)
	fields := result.FieldDescriptions()
	schema := &batcher.Schema{}
	for _, field := range fields {
		schema.Names = append(schema.Names, field.Name)
	}

	b := batcher.New(schema)
	defer func() { b.Release() }()
	for visit != nil && result.NextRow() {
		b.Begin(0, nil, len(fields))
		for i, text := range result.Values() {
			b.Set(i, decodeText(fields[i].DataTypeOID, text))
		}
		b.End()
		if b.Size() < c.batchBytes {
			continue
		}
		if err := visit(b); err != nil {
			return pgconn.CommandTag{}, err
		}
		b.Release()
		b = batcher.New(schema)
	}

	tag, err := result.Close()
	if err != nil {
		return tag, explain(ctx, err)
	}
	if visit == nil || len(fields) == 0 {
		return tag, nil
	}
	return tag, visit(b)
}

// textParameters spells arguments in text format, in which nil is NULL and so differs from an empty slice.
func textParameters(args []batcher.Value) [][]byte {
	parameters := make([][]byte, len(args))
	for i, arg := range args {
		if !arg.Missing() {
			parameters[i] = arg.AppendText([]byte{})
		}
	}
	return parameters
}
