package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"

	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/setup"
	"github.com/loader/loader/internal/streams"
	"github.com/loader/loader/internal/topic"
	"github.com/loader/loader/internal/windows"
)

// stream follows one job's topic. Its batches are small, so they do not wait in the queue behind files.
type stream struct {
	*Daemon
	job      string
	settings setup.Settings
	table    string
	meter    streams.Meter
	log      *slog.Logger
	notes    streams.Notes
}

// Stream is the state of a topic.
type Stream struct {
	Job   string `json:"job"`
	Table string `json:"table"`
	streams.Reading
}

// Streams returns the state of each topic.
func (d *Daemon) Streams() []Stream {
	list := []Stream{}
	for _, s := range d.streams {
		list = append(list, Stream{s.job, s.table, s.meter.Now()})
	}
	return list
}

func newStream(d *Daemon, job string, settings setup.Settings) (_ *stream, err error) {
	settings.Follow = true
	s := &stream{Daemon: d, job: job, settings: settings, table: settings.Table, log: d.Log.With("job", job)}
	switch {
	case settings.Field == "":
		s.table, err = load.CheckTopic(d.NewLoad(job, settings))
	case settings.To != "" && !setup.IsTopic(settings.To):
		err = errors.New("a daemon can put windows out only to a topic")
	default:
		_, err = windows.Explain(d.newCount(job, settings))
	}
	if err == nil && settings.To != "" {
		_, err = topic.New(settings.To, settings.Remote)
	}
	d.Metrics.watchStream(job, &s.meter)
	return s, err
}

func (s *stream) run(ctx context.Context) {
	s.log.Info("following", "topic", s.settings.Files[0])
	publishing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	job, err := s.newJob(publishing)
	if err == nil {
		err = streams.Stream{
			URL: s.settings.Files[0], Shares: s.sharesFor(s.settings), Streaming: s.settings.Streaming, DB: s.DB, Table: s.table,
			Grace: s.Grace.Or(defaultGrace), Patient: true, Meter: &s.meter, Warn: func(message string) { s.log.Warn(message) },
		}.Run(ctx, job)
	}
	if err != nil {
		s.log.Warn("stopped with a batch unfinished, which will be read again", "error", err)
	}
}

func (s *stream) newJob(ctx context.Context) (streams.Job, error) {
	job := streams.Job{Added: s.added}
	add := func(ctx context.Context, b streams.Batch) (*history.Report, error) {
		return load.RunBatch(ctx, s.NewLoad(s.job, s.settings), b)
	}
	if s.settings.Field != "" {
		var emit windows.Emit
		if s.settings.To != "" {
			out, err := windows.NewOutput(ctx, s.sharesFor(s.settings), io.Discard, s.settings.To, true)
			if err != nil {
				return job, err
			}
			emit = out.Emit
		}
		follower, err := windows.Follow(s.newCount(s.job, s.settings), emit)
		if err != nil {
			return job, err
		}
		add, job.Advance = follower.Add, follower.Advance
	}
	job.Add = func(ctx context.Context, b streams.Batch) (_ *history.Report, err error) {
		defer func() { // one bad batch must not end the daemon
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
			}
		}()
		return add(ctx, b)
	}
	return job, nil
}

// added logs only what is out of the ordinary, since there may be a batch every second.
func (s *stream) added(r *history.Report) {
	s.Metrics.observeRun(About{Job: s.job}, r)
	for _, note := range s.notes.Fresh(r.Notes) {
		s.log.Info(note, "run", r.Number)
	}
	if len(r.Rejects) > 0 {
		first := r.Rejects[0]
		s.log.Warn("rejected messages", "run", r.Number, "rejected", r.Rejected, "first", fmt.Sprintf("%s:%d: %s", first.File, first.Line, first.Reason))
	}
}
