// Package daemon runs loads and undos for as long as the process lives: those
// that are submitted to it, those of watched folders and buckets, and the batches of topics.
package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/daemon/cluster"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/load/undo"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream/distinct"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/sink"
)

// Options is what a daemon is made of.
type Options struct {
	config.Serving
	Jobs configfile.Jobs
	DB   sink.DB
	// URL is the database's.
	URL string
	// ConsoleDB is the same database, for users' own SQL.
	ConsoleDB sink.DB
	Runtime   pipeline.Runtime
	Log       *slog.Logger
}

// Daemon is safe for concurrent use.
type Daemon struct {
	Options
	Queue   *Queue
	Uploads *Uploads
	Metrics *Metrics

	watchers []*watcher
	streams  []*topicJob
	// fleet is set if there is a bucket to share, and a database that other daemons can reach.
	fleet *cluster.Member
}

// The defaults.
const (
	defaultMaxUpload = 1 << 30
	defaultMaxQueue  = 16
	defaultQueryRows = 1000
	defaultTimeout   = 30 * time.Second
	// samples is how many rejects, and changes of each kind, a report shows.
	samples = 10
)

// New checks the jobs. Nothing runs until Run is called.
func New(o Options) (*Daemon, error) {
	o.MaxUpload, o.MaxQueue = cmp.Or(o.MaxUpload, defaultMaxUpload), cmp.Or(o.MaxQueue, defaultMaxQueue)
	o.QueryRows, o.QueryTimeout = cmp.Or(o.QueryRows, defaultQueryRows), cmp.Or(o.QueryTimeout, config.Duration(defaultTimeout))
	d := &Daemon{Options: o, Uploads: newUploads(o.Runtime.Budget.TempDir, o.MaxQueue)}
	if o.DB.Traits().Dialect == sink.SQLite {
		d.DB = takingTurns{o.DB, make(chan struct{}, 1)}
	}
	d.Metrics = newMetrics(d)
	d.Queue = newQueue(o.MaxQueue, d.finished)
	logTask := o.Runtime.OnTask
	d.Runtime.OnTask = func(task engine.Task) {
		if d.Metrics.observeTask(task); logTask != nil {
			logTask(task)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Jobs.Named)) {
		if err := d.addJob(name, o.Jobs.Named[name]); err != nil {
			return nil, fault.Usage("job %s: %w", name, err)
		}
	}
	return d, nil
}

func (d *Daemon) addJob(name string, s config.Settings) error {
	switch {
	case s.Field != "" && s.Table == "":
		return errors.New("a daemon keeps its distinct counts in the database, so name their table")
	case s.To == "":
	case s.Field == "" || !config.IsTopic(s.To):
		return errors.New("a daemon takes to only for distinct counts, and only as a topic")
	default:
		if _, err := kafka.New(s.To, s.Remote); err != nil {
			return err
		}
	}
	if s.FromTopic() {
		stream, err := newStream(d, name, s)
		for i := 0; i < len(d.streams) && err == nil; i++ {
			err = stream.clash(d.streams[i])
		}
		if err != nil {
			return err
		}
		d.streams = append(d.streams, stream)
	}
	if s.Watch == "" {
		return nil
	}
	w, err := newWatcher(d, name, s)
	if err != nil {
		return err
	}
	if d.watchers = append(d.watchers, w); w.shared != nil && d.fleet == nil {
		d.fleet = cluster.NewMember(d.URL, d.DB, d.Log, d.takeShared)
	}
	return nil
}

// ErrStopping is why work is turned down or rolled back at the end.
var ErrStopping = errors.New("the daemon is stopping")

// Run works until ctx ends. The run that is under way then has the grace period to finish, before it is rolled back.
func (d *Daemon) Run(ctx context.Context) {
	working, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	var parts sync.WaitGroup
	parts.Go(func() { d.Queue.work(working) })
	for _, w := range d.watchers {
		parts.Go(func() { w.run(ctx, working) })
	}
	for _, s := range d.streams {
		parts.Go(func() { s.run(ctx) })
	}
	if d.fleet != nil {
		parts.Go(func() { d.fleet.Run(ctx, working) })
	}
	<-ctx.Done()
	d.Queue.close()
	grace := time.AfterFunc(d.GracePeriod(), func() { stop(ErrStopping) })
	defer grace.Stop()
	parts.Wait()
	d.Uploads.close()
}

// Ready returns why the daemon cannot work now, if it cannot.
func (d *Daemon) Ready(ctx context.Context) error {
	if d.Queue.isClosed() {
		return ErrStopping
	}
	err := d.DB.Read(ctx, "", func(s sink.Snapshot) error {
		_, err := sink.Version(ctx, s)
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) { // the first load makes it
		return nil
	}
	return err
}

// Settings returns those of a job, or for "" those that hold with no job.
func (d *Daemon) Settings(job string) (config.Settings, error) {
	if job == "" {
		return d.Jobs.Plain, nil
	}
	settings, ok := d.Jobs.Named[job]
	if !ok {
		return settings, fault.Usage("there is no job %q", job)
	}
	if settings.Field != "" {
		return settings, fault.Usage("job %s counts distinct values, and takes no uploads", job)
	}
	return settings, nil
}

// NewLoad returns a load of a job's files on the daemon's database and workers.
func (d *Daemon) NewLoad(job string, s config.Settings) load.Job {
	return load.Job{DB: d.DB, Runtime: d.runtimeFor(s), Name: job, Spec: pipeline.Spec{Input: s.Input}, Target: s.Target, Samples: samples}
}

func (d *Daemon) newCount(job string, s config.Settings) distinct.Job {
	return distinct.Job{
		DB: d.DB, Runtime: d.runtimeFor(s), Name: job, Spec: pipeline.Spec{Input: s.Input}, Counting: s.Counting,
		Table: s.Table, Force: s.Force, KeepRuns: s.KeepRuns, Samples: samples,
	}
}

func (d *Daemon) runtimeFor(s config.Settings) pipeline.Runtime {
	runtime := d.Runtime
	runtime.Remote = s.Remote
	return runtime
}

// Loading returns the work of a load.
func Loading(job load.Job) Work {
	job.Progress = new(load.Progress)
	about := About{Job: job.Name, Table: job.Table, DryRun: job.DryRun}
	if len(job.Files) > 0 {
		about.File = job.Files[0]
	}
	return Work{About: about, progress: job.Progress, do: func(ctx context.Context) (*catalog.Report, error) { return load.Run(ctx, job) }}
}

// Undoing returns the work of taking a run back.
func (d *Daemon) Undoing(run *catalog.Run, cascade, dryRun bool) Work {
	job := undo.Job{DB: d.DB, Runtime: d.Runtime, Number: run.Number, Cascade: cascade, DryRun: dryRun, Samples: samples}
	return Work{About: About{Table: run.Table, Undoes: run.Number, DryRun: dryRun}, do: func(ctx context.Context) (*catalog.Report, error) {
		return undo.Run(ctx, job)
	}}
}

func (d *Daemon) finished(about About, report *catalog.Report, err error) {
	if errors.Is(err, catalog.ErrAbandoned) {
		return
	}
	d.Metrics.observeRun(about, report)
	attributes := []slog.Attr{slog.Int64("run", report.Number), slog.String("table", report.Table), slog.String("job", about.Job), slog.String("file", about.File)}
	level := slog.LevelInfo
	if err != nil {
		level, attributes = slog.LevelError, append(attributes, slog.String("error", report.Error))
	}
	for outcome, count := range report.Outcomes() {
		if count > 0 {
			attributes = append(attributes, slog.Int64(outcome, count))
		}
	}
	attributes = append(attributes, slog.Int64("duration_ms", report.DurationMS))
	d.Log.LogAttrs(context.Background(), level, fmt.Sprint("run ", report.Status), attributes...)
}
