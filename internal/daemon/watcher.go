package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"syscall"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/inbox"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// watcher loads one job's files as they arrive.
type watcher struct {
	*Daemon
	job      string
	settings config.Settings
	folder   *inbox.Folder
	log      *slog.Logger

	mu      sync.Mutex
	waiting []inbox.Arrival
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
		watches = append(watches, Watch{w.job, len(w.waiting), max(w.finding, w.loading)})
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
	if _, err := load.Explain(w.newLoad("file.csv", reader.Source{})); err != nil {
		return nil, err
	}
	w.folder, err = inbox.NewFolder(job, s.Watching)
	return w, err
}

func (w *watcher) newLoad(name string, source reader.Source) load.Job {
	job := w.NewLoad(w.job, w.settings)
	job.Files, job.Sources = []string{name}, map[string]reader.Source{name: source}
	return job
}

const (
	firstRetry = 250 * time.Millisecond
	lastRetry  = 30 * time.Second
)

// run goes on claiming files while one is being loaded, or while the database is away, so that none is overwritten by the next.
func (w *watcher) run(ctx context.Context) {
	w.log.Info("watching", "pattern", w.settings.Watch)
	var loading chan error // set while a file is being loaded
	var retryAt time.Time
	delay := firstRetry
	for ticks := time.Tick(w.folder.Interval()); ; {
		select {
		case <-ctx.Done():
			if loading != nil {
				<-loading
			}
			return
		case <-ticks:
			w.claim()
		case err := <-loading:
			if loading = nil; err == nil {
				delay = firstRetry
			} else if ctx.Err() == nil {
				w.log.Warn("cannot load a file yet", "error", fault.Redact(err.Error()), "retry_in", delay)
				retryAt, delay = time.Now().Add(delay), min(2*delay, lastRetry)
			}
			w.trouble(&w.loading, err)
			w.claim()
		}
		if loading == nil && len(w.waiting) > 0 && time.Now().After(retryAt) && ctx.Err() == nil {
			loading = make(chan error, 1)
			go func(a inbox.Arrival, done chan<- error) { done <- w.take(ctx, a) }(w.waiting[0], loading)
		}
	}
}

func (w *watcher) claim() {
	waiting, err := w.folder.Claim()
	if w.trouble(&w.finding, err) {
		w.log.Error("cannot take files from the folder", "error", err)
	}
	w.Metrics.waiting.WithLabelValues(w.job).Set(float64(len(waiting)))
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = waiting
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

var errRewritten = fmt.Errorf("%w: the file is still being written", history.ErrAbandoned)

// take loads a file and files it away. After an error it is still first in line.
func (w *watcher) take(ctx context.Context, a inbox.Arrival) error {
	report, ending := w.load(a)
	if errors.Is(ending, errRewritten) {
		select {
		case <-ctx.Done():
		case <-time.After(a.Settle()):
		}
	}
	if report == nil || mayPass(ending) {
		return ending
	}
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	path, err := a.File(append(text, '\n'), ending == nil)
	if err == nil {
		w.log.Info("moved a file", "to", path)
	}
	return err
}

// load records the arrival in the run's own transaction, and looks for it first under the table's lock.
func (w *watcher) load(a inbox.Arrival) (*history.Report, error) {
	source, intact, err := a.Source()
	if err != nil {
		return nil, err
	}
	var earlier *history.Run
	job := w.newLoad(a.Name, source)
	job.Before = func(ctx context.Context, tx sink.Tx, _ *history.Run) (err error) {
		if earlier, err = history.LoadedBy(ctx, tx, a.ID); earlier != nil {
			return history.ErrAbandoned
		}
		return err
	}
	job.After = func(ctx context.Context, tx sink.Tx, run *history.Run) error {
		if !intact() {
			return errRewritten
		}
		return run.NoteArrival(ctx, tx, a.ID)
	}
	work := Loading(job)
	work.Unbounded = true
	ticket, err := w.Queue.Submit(work)
	if err != nil {
		return nil, err
	}
	report, err := ticket.Wait()
	switch {
	case earlier != nil:
		return &history.Report{Run: earlier}, nil
	case err != nil && !intact():
		return report, errRewritten
	case errors.Is(err, fs.ErrNotExist): // the file is intact, so this is one that the job joins
		return nil, err
	}
	return report, err
}

// mayPass reports whether an error is no fault of the file's.
func mayPass(err error) bool {
	for _, cause := range []error{sink.ErrUnavailable, history.ErrAbandoned, ErrStopping, syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.EIO} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return false
}
