package postgres

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Driver opens the database at a postgres:// URL, which the PG* variables complete.
var Driver = sink.Driver{
	Schemes: []string{"postgres", "postgresql"},
	Form:    "postgres://USER@HOST/DATABASE",
	Open:    open,
}

type database struct {
	url     string
	config  *pgconn.Config
	options sink.Options
	// idle holds connections for the next Read.
	idle chan *connection
}

func open(url string, options sink.Options) (sink.DB, error) {
	parsed, err := pgx.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and cannot tell where the password is in one that is malformed.
		return nil, errors.New("the PostgreSQL URL or a PG* variable is not valid " +
			"(the form is postgres://user:password@host:port/database, with special characters percent-encoded)")
	}
	config := &parsed.Config
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 15*time.Second)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "loader")
	config.RuntimeParams["client_encoding"] = "UTF8"

	options.BatchBytes = cmp.Or(options.BatchBytes, 512<<10)
	return &database{url: url, config: config, options: options, idle: make(chan *connection, maxIdle)}, nil
}

func (*database) Dialect() sink.Dialect { return dialect{} }

func (db *database) Query(ctx context.Context, statement string, args []batcher.Value, visit visitor) error {
	c, err := db.connect(ctx, "BEGIN READ ONLY")
	if err != nil {
		return err
	}
	defer c.close()
	return c.Query(ctx, statement, args, visit)
}

func (db *database) Close() {
	for {
		select {
		case c := <-db.idle:
			c.close()
		default:
			return
		}
	}
}
