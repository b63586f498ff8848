// Package sqlite is the sink for SQLite files.
package sqlite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/mattn/go-sqlite3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/sqlite/internal/native"
)

var traits = sink.Traits{Dialect: sink.SQLite, Loose: true}

type database struct {
	path    string
	options sink.Options
}

// Open returns the database in the file at path, which the first commit creates if need be.
func Open(path string, options sink.Options) sink.DB {
	options.Memory = cmp.Or(options.Memory, 32<<20)
	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	return &database{path, options}
}

func (*database) Traits() sink.Traits { return traits }

func (*database) Close() {}

// connection adds the sink's way of querying to a native connection.
type connection struct {
	*native.Conn
	batchBytes int
	readOnly   bool
}

// connect opens a file. The driver's defaults would skip syncs and ignore foreign keys.
func (d *database) connect(path, parameters string, timeout time.Duration) (*connection, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dsn := url.URL{Scheme: "file", Path: absolute, RawQuery: fmt.Sprintf(
		"%s&_mutex=no&_synchronous=FULL&_foreign_keys=1&_busy_timeout=%d", parameters, timeout.Milliseconds())}
	conn, err := native.Open(dsn.String())
	if err != nil {
		return nil, sink.Unavailable(fmt.Errorf("database %s: %w", d.path, err))
	}
	return &connection{Conn: conn, batchBytes: d.options.BatchBytes}, nil
}

// readTimeout bounds a reader's wait, which under WAL is only for recovery or a change of journal mode.
const readTimeout = 30 * time.Second

// connectReader asks for write access all the same, since a read-only connection cannot remove the WAL when it closes.
func (d *database) connectReader() (*connection, error) {
	publishing.RLock()
	defer publishing.RUnlock()
	if _, err := os.Stat(d.path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", d.path, sink.ErrNoDatabase)
	}
	c, err := d.connect(d.path, "mode=rw&_query_only=1", readTimeout)
	if err == nil {
		c.readOnly = true
		c.SetLimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	}
	return c, err
}

func (d *database) Query(ctx context.Context, statement string, args []batcher.Value, visit func(*batcher.Batch) error) error {
	c, err := d.connectReader()
	if err != nil {
		return err
	}
	defer c.close()
	return c.Query(ctx, statement, args, visit)
}

// close rolls back any open transaction. What was committed is safe whether or not it fails.
func (c *connection) close() { _ = c.Close() }

func (*connection) Traits() sink.Traits { return traits }

func (c *connection) Query(ctx context.Context, statement string, args []batcher.Value, visit func(*batcher.Batch) error) error {
	return c.feed(statement, args, min(c.batchBytes, 16<<10))(ctx, func(b *batcher.Batch) error {
		defer b.Release()
		if visit == nil || len(b.Schema.Names) == 0 {
			return nil
		}
		return visit(b)
	})
}

func (c *connection) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := c.Query(ctx, statement, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) feed(statement string, args []batcher.Value, batchBytes int) sink.Feed {
	return func(ctx context.Context, emit func(*batcher.Batch) error) error {
		defer c.Watch(ctx)()
		stmt, err := c.Compile(statement)
		if err != nil {
			return err
		}
		defer stmt.Close()
		if c.readOnly && !stmt.ReadOnly() {
			return errors.New("the statement is not read-only")
		}
		if err := bind(stmt, args...); err != nil {
			return err
		}
		schema := &batcher.Schema{Names: stmt.Columns()}
		for more := true; more; {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			b := batcher.New(schema)
			if more, err = stmt.Fetch(b, 0, batchBytes); err != nil {
				return cmp.Or(context.Cause(ctx), err)
			}
			if err := emit(b); err != nil {
				return err
			}
		}
		return nil
	}
}

func bind(stmt *native.Stmt, args ...batcher.Value) error {
	b := batcher.New(nil)
	defer b.Release()
	b.Add(0, nil, args...)
	return stmt.Bind(b.Rows[0], sequence(len(args)))
}

// sequence lists the first n values of a row.
func sequence(n int) []int32 {
	values := make([]int32, n)
	for i := range values {
		values[i] = int32(i)
	}
	return values
}
