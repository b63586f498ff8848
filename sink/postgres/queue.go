package postgres

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
	"github.com/loader/loader/sql"
)

// Daemons of different releases share a queue. So the name of its schema, the lock on that, and the kind and the
// arguments of its jobs must stay the same.

// taskArgs is a task as River stores it.
type taskArgs struct {
	Job     string `json:"job"`
	Arrival string `json:"arrival"`
}

func (taskArgs) Kind() string { return "loader_file" }

// queue is one daemon's part in a River queue.
type queue struct {
	options sink.QueueOptions
	pool    *pgxpool.Pool
	client  *river.Client[pgx.Tx]
	// working is the ID of the job in hand, or 0.
	working atomic.Int64
}

// Join keeps River's tables in a schema of their own, since the database's owner may use River too.
func (db *database) Join(ctx context.Context, options sink.QueueOptions) (sink.Queue, error) {
	schema := "_loader_river_" + options.Identity
	pool, err := db.newQueuePool(ctx, schema, options.Member)
	if err != nil {
		return nil, err
	}
	if err := db.migrateQueue(ctx, pool, schema); err != nil {
		pool.Close()
		return nil, err
	}

	q := &queue{options: options, pool: pool}
	if err := q.start(ctx, schema); err != nil {
		pool.Close()
		return nil, err
	}
	return q, nil
}

func (db *database) newQueuePool(ctx context.Context, schema, member string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(db.url)
	if err != nil {
		return nil, errors.New("the PostgreSQL URL is not valid")
	}
	// A daemon counts as alive while the server has a connection of its name. So one always stays open, and the
	// server must soon notice when that is dead.
	config.MinConns = 1
	config.MaxConns = 3
	maps.Copy(config.ConnConfig.RuntimeParams, map[string]string{
		"application_name":        member,
		"search_path":             schema,
		"tcp_keepalives_idle":     "15",
		"tcp_keepalives_interval": "5",
		"tcp_keepalives_count":    "3",
	})
	return pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
}

// migrateQueue brings River's tables up to date. Daemons take turns, by locking the schema's name as if it were a
// table's.
func (db *database) migrateQueue(ctx context.Context, pool *pgxpool.Pool, schema string) error {
	tx, err := db.Begin(ctx, sink.TxOptions{Lock: []string{schema}})
	if err != nil {
		return err
	}
	defer tx.Close()

	if err := ensureSchema(ctx, pool, schema); err != nil {
		return fmt.Errorf("making the schema %s for the queue of files: %w", schema, err)
	}
	config := &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)}
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), config)
	if err != nil {
		return err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// ensureSchema looks first, since IF NOT EXISTS would need the privilege even where the schema exists.
func ensureSchema(ctx context.Context, pool *pgxpool.Pool, schema string) error {
	var exists bool
	if err := pool.QueryRow(ctx, "SELECT to_regnamespace($1) IS NOT NULL", schema).Scan(&exists); err != nil {
		return err
	}
	if exists {
		return nil
	}
	_, err := pool.Exec(ctx, "CREATE SCHEMA "+quote.Name(schema))
	return err
}

func (q *queue) start(ctx context.Context, schema string) error {
	log := slog.DiscardHandler
	if q.options.Log != nil {
		log = warningsOnly{Handler: q.options.Log.Handler()}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(q.work))

	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		ID:      q.options.Member,
		Schema:  schema,
		Workers: workers,
		// Taking one file at a time leaves the others to daemons that are idle.
		Queues:                      map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		JobTimeout:                  -1, // A load may take any time.
		FetchCooldown:               10 * time.Millisecond,
		FetchPollInterval:           250 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour,
		Logger:                      slog.New(log),
	})
	if err != nil {
		return err
	}
	q.client = client
	return client.Start(ctx)
}

func (q *queue) work(ctx context.Context, job *river.Job[taskArgs]) error {
	q.working.Store(job.ID)
	defer q.working.Store(0)

	task := sink.Task{Job: job.Args.Job, Arrival: job.Args.Arrival}
	if wait := q.options.Handle(ctx, task); wait > 0 {
		return river.JobSnooze(wait)
	}
	return nil
}

func (q *queue) Offer(ctx context.Context, task sink.Task) error {
	unfinished := []rivertype.JobState{
		rivertype.JobStateAvailable,
		rivertype.JobStatePending,
		rivertype.JobStateRunning,
		rivertype.JobStateScheduled,
	}
	options := &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: unfinished}}
	_, err := q.client.Insert(ctx, taskArgs{Job: task.Job, Arrival: task.Arrival}, options)
	return err
}

// Rescue goes by whether a job's daemon is connected. River itself goes by the job's age, but a load may take hours,
// and a dead daemon should not hold its table up for as long.
func (q *queue) Rescue(ctx context.Context) error {
	statement := sql.Query(dialect{}.Traits().Name, "release jobs")
	_, err := q.pool.Exec(ctx, statement, q.options.Member, q.working.Load())
	return err
}

func (q *queue) Leave(ctx context.Context) error {
	defer q.pool.Close()
	return q.client.Stop(ctx)
}

// warningsOnly keeps River's routine messages out of a log.
type warningsOnly struct{ slog.Handler }

func (warningsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
