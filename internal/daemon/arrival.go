package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/daemon/watch"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/resource/bucket"
	"github.com/loader/loader/internal/stream/distinct"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// newWork returns the job's run on one file, and what lists its stages.
func (w *watcher) newWork(name string, source reader.Source, hooks catalog.Hooks) (_ Work, explain func() ([]string, error)) {
	settings, sources := w.settings, map[string]reader.Source{name: source}
	if settings.Files = []string{name}; settings.Field == "" {
		job := w.NewLoad(w.job, settings)
		job.Sources, job.Hooks = sources, hooks
		return Loading(job), func() ([]string, error) { return load.Explain(job) }
	}
	job := w.newCount(w.job, settings)
	job.Sources, job.Hooks = sources, hooks
	work := Work{About: About{Job: w.job, Table: job.Table, File: name}, do: func(ctx context.Context) (*catalog.Report, error) { return distinct.Store(ctx, job) }}
	return work, func() ([]string, error) { return distinct.Explain(job) }
}

// check finds what is wrong with the job before any file comes.
func (w *watcher) check() error {
	_, explain := w.newWork("file.csv", reader.FromReader("file.csv", strings.NewReader("")), catalog.Hooks{})
	_, err := explain()
	return err
}

var (
	errRewritten = fmt.Errorf("%w: the file is still being written", catalog.ErrAbandoned)
	errFiled     = fmt.Errorf("%w: another daemon has dealt with the file", catalog.ErrAbandoned)
)

// take loads a file and files it away. After an error it is still first in line.
func (w *watcher) take(ctx context.Context, a watch.Arrival) error {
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
	out, err := distinct.NewOutput(ctx, job.Runtime, io.Discard, job.To)
	if err != nil {
		return err
	}
	return distinct.Send(ctx, job, out.EmitLast)
}

// load records the arrival in the run's own transaction, and looks for it first under the table's lock.
func (w *watcher) load(a watch.Arrival) (*catalog.Report, error) {
	source, intact, err := a.Source()
	if err != nil {
		return nil, err
	}
	var earlier *catalog.Run
	hooks := catalog.Hooks{Retried: mayPass}
	hooks.Before = func(ctx context.Context, tx sink.Tx, _ *catalog.Run) error {
		waits, err := a.Waits(ctx, tx)
		if err == nil && !waits {
			return errFiled
		}
		if err == nil {
			earlier, err = catalog.LoadedBy(ctx, tx, a.ID)
		}
		if earlier != nil {
			return catalog.ErrAbandoned
		}
		return err
	}
	hooks.After = func(ctx context.Context, tx sink.Tx, run *catalog.Run) error {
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
		return &catalog.Report{Run: earlier}, nil
	case err != nil && !intact():
		return report, errRewritten
	}
	return report, err
}

// passing are the errors that are no fault of the file's. A file that does not exist is one that the job joins.
var passing = []error{
	sink.ErrUnavailable, bucket.ErrUnavailable, catalog.ErrAbandoned, ErrStopping, fs.ErrNotExist, syscall.ENOSPC, syscall.EDQUOT, syscall.EMFILE, syscall.EIO,
}

func mayPass(err error) bool {
	return slices.ContainsFunc(passing, func(cause error) bool { return errors.Is(err, cause) })
}
