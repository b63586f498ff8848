// Package postgres is the sink for PostgreSQL 14 and later.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

var traits = sink.Traits{
	Dialect:  sink.Postgres,
	MaxKey:   2600, // an index entry holds 2,704 bytes with its headers
	Reserved: []string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
}

type database struct {
	config  *pgconn.Config
	options sink.Options
	idle    chan *connection
}

// Open returns the database at a postgres:// URL, which the PG* variables complete.
func Open(url string, options sink.Options) (sink.DB, error) {
	parsed, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and cannot tell where the password is in one that is malformed.
		return nil, errors.New("the PostgreSQL URL or a PG* variable is not valid (the form is postgres://user:password@host:port/database, with special characters percent-encoded)")
	}
	config := &parsed.Config
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 15*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "loader")
	config.RuntimeParams["client_encoding"] = "UTF8"
	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	return &database{config, options, make(chan *connection, maxIdle)}, nil
}

func (*database) Traits() sink.Traits { return traits }

type connection struct {
	*pgconn.PgConn
	batchBytes int
}

// settings makes values come back in a form that reads the same everywhere. Each
// lasts only for the transaction, so a connection pooler passes nothing on.
const settings = "SET LOCAL datestyle = ISO; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL jit = off"

// connect opens a connection and starts a transaction.
func (d *database) connect(ctx context.Context, begin string) (*connection, error) {
	conn, err := pgconn.ConnectConfig(ctx, d.config)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), sink.Unavailable(err))
	}
	c := &connection{conn, d.options.BatchBytes}
	if err := c.exec(ctx, begin+"; "+settings); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// close rolls back any open transaction, which the server also does if the goodbye fails.
func (c *connection) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = c.Close(ctx)
	select {
	case <-c.CleanupDone(): // a cancelled statement has been stopped on the server too
	case <-ctx.Done():
	}
}

func (d *database) Query(ctx context.Context, statement string, args []batcher.Value, visit func(*batcher.Batch) error) error {
	c, err := d.connect(ctx, "BEGIN READ ONLY")
	if err != nil {
		return err
	}
	defer c.close()
	return c.Query(ctx, statement, args, visit)
}

func (*connection) Traits() sink.Traits { return traits }

// exec runs statements that have no parameters, in one round trip.
func (c *connection) exec(ctx context.Context, statements string) error {
	return explain(ctx, c.Exec(ctx, statements).Close())
}

func (c *connection) Query(ctx context.Context, statement string, args []batcher.Value, visit func(*batcher.Batch) error) error {
	params, formats := make([][]byte, len(args)), make([]int16, len(args))
	for i, arg := range args {
		if !arg.Missing() {
			params[i] = arg.AppendText([]byte{})
		}
	}
	result := c.ExecParams(ctx, statement, params, nil, formats, nil)
	fields, schema := result.FieldDescriptions(), &batcher.Schema{}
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
		if b.End(); b.Size() >= c.batchBytes {
			if err := visit(b); err != nil {
				return err // the caller closes the connection rather than read the rest
			}
			b.Release()
			b = batcher.New(schema)
		}
	}
	if _, err := result.Close(); err != nil || visit == nil || len(fields) == 0 {
		return explain(ctx, err)
	}
	return visit(b)
}

// serverError gives the server's message with its detail and hint.
type serverError struct{ *pgconn.PgError }

func (e serverError) Error() string {
	text := e.Message
	// This detail only repeats the row, at any length.
	if e.Detail != "" && e.Code != "23502" && e.Code != "23514" {
		text += ": " + e.Detail
	}
	if e.Hint != "" {
		text += " (" + e.Hint + ")"
	}
	return text
}

const readOnlyCode = "25006"

// Is finds sink.ErrUnavailable in errors of connections, deadlocks, resources, shutdowns, timeouts, I/O, standbys and locks.
func (e serverError) Is(target error) bool {
	return target == sink.ErrBadValue && e.Code[:2] == "22" || target == sink.ErrUnavailable &&
		(slices.Contains([]string{"08", "40", "53", "58"}, e.Code[:2]) || e.Code[:2] == "57" || e.Code == readOnlyCode || e.Code == "55P03")
}

func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if fromServer, ok := errors.AsType[*pgconn.PgError](err); ok {
		return serverError{fromServer}
	}
	return sink.Unavailable(fmt.Errorf("lost the connection to PostgreSQL: %w", err))
}

// refusal returns the message of an error that a row caused, or "".
func refusal(err error) string {
	if e, ok := errors.AsType[serverError](err); ok {
		switch e.Code[:2] {
		case "22", "23", "P0", "44", "54": // bad data, constraints, RAISE, check options, size limits
			return e.Error()
		}
	}
	return ""
}
