package daemon

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/daemon/cluster"
	"github.com/loader/loader/internal/daemon/watch"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/platform/retry"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/sink"
)

// watcher loads one job's files as they arrive.
type watcher struct {
	*Daemon
	job      string
	settings config.Settings
	inbox    watch.Inbox
	shared   *watch.Prefix // the inbox, if the fleet loads its files
	backoff  retry.Backoff
	log      *slog.Logger

	mu      sync.Mutex
	waiting int
	// The latest troubles in finding files and in loading one, while they last.
	finding, loading string
}

// Watch is the state of a watched folder.
type Watch struct {
	Job     string `json:"job"`
	Waiting int    `json:"waiting"`
	Error   string `json:"error,omitempty"`
}

// Watches returns the state of each watched folder.
func (d *Daemon) Watches() []Watch {
	watches := []Watch{}
	for _, w := range d.watchers {
		w.mu.Lock()
		watches = append(watches, Watch{w.job, w.waiting, cmp.Or(w.loading, w.finding)})
		w.mu.Unlock()
	}
	return watches
}

func newWatcher(d *Daemon, job string, s config.Settings) (_ *watcher, err error) {
	if s.DryRun {
		return nil, errors.New("a job that watches a folder cannot be a dry run")
	}
	// A file's identity is its arrival: the same content, sent twice, is two loads.
	s.Force = true
	w := &watcher{Daemon: d, job: job, settings: s, log: d.Log.With("job", job)}
	if err := w.check(); err != nil {
		return nil, err
	}
	if !bucket.IsURL(s.Watch) {
		w.inbox, err = watch.NewFolder(job, s.Watching)
		return w, err
	}
	prefix, err := watch.NewPrefix(job, s, d.DB)
	if w.inbox = prefix; d.DB.Traits().Dialect == sink.Postgres {
		w.shared = prefix
	}
	return w, err
}

// run goes on claiming files while one is being loaded, or while the database is away, so that none is overwritten by the next.
func (w *watcher) run(ctx, working context.Context) {
	defer w.inbox.Close()
	w.log.Info("watching", "pattern", w.settings.Watch)
	var loading chan time.Duration // set while a file is being loaded
	var retryAt time.Time
	for ticks := time.Tick(w.inbox.Interval()); ctx.Err() == nil; {
		waiting := w.claim(ctx)
		next := slices.IndexFunc(waiting, func(a watch.Arrival) bool { return a.Next })
		if w.shared == nil && loading == nil && next >= 0 && time.Now().After(retryAt) {
			loading = make(chan time.Duration, 1)
			go func(done chan<- time.Duration) { done <- w.attempt(working, waiting[next]) }(loading)
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		case wait := <-loading:
			loading, retryAt = nil, time.Now().Add(wait)
		}
	}
	if loading != nil {
		<-loading
	}
}

func (w *watcher) claim(ctx context.Context) []watch.Arrival {
	waiting, err := w.inbox.Claim(ctx)
	if w.shared != nil {
		err = cmp.Or(err, w.offer(ctx, waiting))
	}
	if ctx.Err() == nil && w.trouble(&w.finding, err) {
		w.log.Warn("cannot take files yet", "error", fault.Redact(err.Error()))
	}
	w.Metrics.waiting.WithLabelValues(w.job).Set(float64(len(waiting)))
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waiting = len(waiting); w.waiting == 0 { // another daemon may have had more luck
		w.loading = ""
	}
	return waiting
}

// attempt takes a file. If that has to be tried again, it returns after how long.
func (w *watcher) attempt(ctx context.Context, a watch.Arrival) (wait time.Duration) {
	err := w.take(ctx, a)
	switch w.trouble(&w.loading, err); {
	case err == nil:
		w.backoff = retry.Backoff{}
		return 0
	case errors.Is(err, errRewritten):
		return w.settings.Settle.Or(watch.DefaultSettle)
	}
	if wait = w.backoff.Next(); !errors.Is(err, ErrStopping) {
		w.log.Warn("cannot load a file yet", "error", fault.Redact(err.Error()), "retry_in", wait)
	}
	return wait
}

// offer hands the files whose turn it is to whichever daemon is free.
func (w *watcher) offer(ctx context.Context, waiting []watch.Arrival) (err error) {
	for _, a := range waiting {
		if a.Next && err == nil {
			err = w.fleet.Offer(ctx, cluster.File{Job: w.job, Arrival: a.ID})
		}
	}
	return err
}

// takeShared is attempt for a file that some daemon has offered.
func (d *Daemon) takeShared(ctx context.Context, file cluster.File) (wait time.Duration) {
	i := slices.IndexFunc(d.watchers, func(w *watcher) bool { return w.job == file.Job && w.shared != nil })
	if i < 0 { // it is for daemons with another config
		return time.Second
	}
	w := d.watchers[i]
	waiting, err := w.shared.Waiting(ctx)
	if err != nil {
		return w.backoff.Next()
	}
	if i = slices.IndexFunc(waiting, func(a watch.Arrival) bool { return a.ID == file.Arrival && a.Next }); i < 0 {
		return 0
	}
	if wait = w.attempt(ctx, waiting[i]); wait == 0 {
		waiting, _ = w.shared.Waiting(ctx)
		_ = w.offer(ctx, waiting) // or else the next look at the bucket does
	}
	return wait
}

// trouble notes an error or its end, and reports whether it is a new one.
func (w *watcher) trouble(latest *string, err error) (isNew bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := *latest
	if *latest = ""; err != nil {
		*latest = fault.Redact(err.Error())
	}
	return err != nil && *latest != before
}
