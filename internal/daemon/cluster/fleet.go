// Package cluster shares files among the daemons on one PostgreSQL database, through River.
//
// River only finds a daemon for a file. That a file is loaded once, and in its turn, rests on the
// arrival records, so a job that runs twice does no harm and one that is lost is offered again.
package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
	"github.com/riverqueue/river/rivertype"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/platform/retry"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sql"
)

// File is an arrival whose turn it is.
type File struct {
	Job     string `json:"job"`
	Arrival string `json:"arrival"`
}

// Kind implements river.JobArgs.
func (File) Kind() string { return "loader_file" }

// Take loads a file. If that has to be tried again, it returns after how long.
type Take func(ctx context.Context, file File) (wait time.Duration)

// Member is one daemon's part. It takes one file at a time, which leaves the others to daemons that are idle.
type Member struct {
	river.WorkerDefaults[File]
	url, id string
	db      sink.DB
	log     *slog.Logger
	take    Take

	client  atomic.Pointer[river.Client[pgx.Tx]]
	trouble atomic.Pointer[error] // in joining
	working atomic.Int64          // the job in hand, or 0
}

// NewMember does not connect.
func NewMember(url string, db sink.DB, log *slog.Logger, take Take) *Member {
	return &Member{url: url, id: "loader-" + strings.ToLower(rand.Text()), db: db, log: log, take: take}
}

// Work implements river.Worker.
func (m *Member) Work(ctx context.Context, job *river.Job[File]) error {
	m.working.Store(job.ID)
	defer m.working.Store(0)
	if wait := m.take(ctx, job.Args); wait > 0 {
		return river.JobSnooze(wait)
	}
	return nil
}

// Offer queues a file, unless it is queued or in hand already.
func (m *Member) Offer(ctx context.Context, file File) error {
	client := m.client.Load()
	if client == nil {
		if err := m.trouble.Load(); err != nil {
			return *err
		}
		return nil
	}
	_, err := client.Insert(ctx, file, &river.InsertOpts{UniqueOpts: river.UniqueOpts{ByArgs: true, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}})
	return err
}

// Run takes files until ctx ends. The one in hand then goes on until working does.
func (m *Member) Run(ctx, working context.Context) {
	for backoff := new(retry.Backoff); ; {
		err := m.serve(ctx, working)
		if ctx.Err() != nil {
			return
		}
		m.trouble.Store(&err)
		if m.log.Warn("cannot share files with other daemons yet", "error", fault.Redact(err.Error())); !retry.Sleep(ctx, backoff.Next()) {
			return
		}
	}
}

func (m *Member) serve(ctx, working context.Context) error {
	pool, schema, err := m.connect(ctx)
	if pool != nil {
		defer pool.Close()
	}
	if err != nil {
		return err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, m)
	client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{
		ID: m.id, Schema: schema, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		JobTimeout: -1, FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 250 * time.Millisecond,
		CompletedJobRetentionPeriod: time.Hour, Logger: slog.New(warnings{m.log.Handler()}),
	})
	if err == nil {
		err = client.Start(working)
	}
	if err != nil {
		return err
	}
	m.client.Store(client)
	// River rescues a job by its age, but a load may take hours, and a dead daemon should not hold its table up for as long.
	for retry.Sleep(ctx, time.Second) {
		_, _ = pool.Exec(ctx, sql.Query(string(sink.Postgres), "release jobs"), m.id, m.working.Load()) // an outage is reported elsewhere
	}
	return client.Stop(working)
}

// connect brings River's tables up to date. They have a schema of their own, since the database's owner may use River too.
func (m *Member) connect(ctx context.Context) (pool *pgxpool.Pool, schema string, err error) {
	config, err := pgxpool.ParseConfig(m.url)
	if err != nil {
		return nil, "", errors.New("the PostgreSQL URL is not valid")
	}
	var id string
	err = catalog.Amend(ctx, m.db, "", func(tx sink.Tx) (err error) {
		id, err = catalog.Identity(ctx, tx)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	schema, config.MaxConns, config.MinConns = "_loader_river_"+id, 3, 1
	// A daemon is alive while the server has a connection of its name.
	for name, value := range map[string]string{
		"application_name": m.id, "search_path": schema, "tcp_keepalives_idle": "15", "tcp_keepalives_interval": "5", "tcp_keepalives_count": "3",
	} {
		config.ConnConfig.RuntimeParams[name] = value
	}
	if pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config); err != nil {
		return nil, "", err
	}
	return pool, schema, catalog.Amend(ctx, m.db, schema, func(sink.Tx) error { return migrate(ctx, pool, schema) })
}

func migrate(ctx context.Context, pool *pgxpool.Pool, schema string) error {
	var exists bool
	err := pool.QueryRow(ctx, "SELECT to_regnamespace($1) IS NOT NULL", schema).Scan(&exists)
	if err == nil && !exists {
		_, err = pool.Exec(ctx, "CREATE SCHEMA "+sink.Quote(schema))
	}
	if err != nil {
		return fmt.Errorf("making the schema %s for the queue of files: %w", schema, err)
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Schema: schema, Logger: slog.New(slog.DiscardHandler)})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// warnings leaves out River's account of its routine.
type warnings struct{ slog.Handler }

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
