package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/loader/loader/internal/bucket"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/inbox"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/reader"
	"github.com/loader/loader/internal/sink"
	"github.com/loader/loader/internal/windows"
)

// newWork returns the job's run on one file, and what lists its stages.
func (w *watcher) newWork(name string, source reader.Source, hooks history.Hooks) (_ Work, explain func() ([]string, error)) {
	settings, sources := w.settings, map[string]reader.Source{name: source}
	if settings.Files = []string{name}; settings.Field == "" {
		job := w.NewLoad(w.job, settings)
		job.Sources, job.Hooks = sources, hooks
		return Loading(job), func() ([]string, error) { return load.Explain(job) }
	}
	job := w.newCount(w.job, settings)
	job.Sources, job.Hooks = sources, hooks
	work := Work{About: About{Job: w.job, Table: job.Table, File: name}, do: func(ctx context.Context) (*history.Report, error) { return windows.Store(ctx, job) }}
	return work, func() ([]string, error) { return windows.Explain(job) }
}

// check finds what is wrong with the job before any file comes.
func (w *watcher) check() error {
	_, explain := w.newWork("file.csv", reader.Source{}, history.Hooks{})
	_, err := explain()
	return err
}

var (
	errRewritten = fmt.Errorf("%w: the file is still being written", history.ErrAbandoned)
	errFiled     = fmt.Errorf("%w: another daemon has dealt with the file", history.ErrAbandoned)
)

// take loads a file and files it away. After an error it is still first in line.
func (w *watcher) take(ctx context.Context, a inbox.Arrival) error {
	report, ending := w.load(a)
	if errors.Is(ending, errFiled) {
		return nil
	}
	if report == nil || mayPass(ending) {
		return ending
	}
	if ending == nil && w.settings.To != "" {
		if err := w.publish(ctx); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	path, err := a.File(ctx, append(text, '\n'), ending == nil)
	if err == nil {
		w.log.Info("moved a file", "to", path)
	}
	return err
}

// publish puts out the windows that files have changed.
func (w *watcher) publish(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	job := w.newCount(w.job, w.settings)
	out, err := windows.NewOutput(ctx, job.Shares, io.Discard, job.To)
	if err != nil {
		return err
	}
	return windows.Send(ctx, job, out.EmitLast)
}

// load records the arrival in the run's own transaction, and looks for it first under the table's lock.
func (w *watcher) load(a inbox.Arrival) (*history.Report, error) {
	source, intact, err := a.Source()
	if err != nil {
		return nil, err
	}
	var earlier *history.Run
	hooks := history.Hooks{Retried: mayPass}
	hooks.Before = func(ctx context.Context, tx sink.Tx, _ *history.Run) error {
		waits, err := a.Waits(ctx, tx)
		if err == nil && !waits {
			return errFiled
		}
		if err == nil {
			earlier, err = history.LoadedBy(ctx, tx, a.ID)
		}
		if earlier != nil {
			return history.ErrAbandoned
		}
		return err
	}
	hooks.After = func(ctx context.Context, tx sink.Tx, run *history.Run) error {
		if !intact() {
			return errRewritten
		}
		return run.NoteArrival(ctx, tx, a.ID)
	}
	work, _ := w.newWork(a.Name, source, hooks)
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
	}
	return report, err
}

// passing are the errors that are no fault of the file's. A file that does not exist is one that the job joins.
var passing = []error{
	sink.ErrUnavailable, bucket.ErrUnavailable, history.ErrAbandoned, ErrStopping, fs.ErrNotExist, syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.EIO,
}

func mayPass(err error) bool {
	return slices.ContainsFunc(passing, func(cause error) bool { return errors.Is(err, cause) })
}
