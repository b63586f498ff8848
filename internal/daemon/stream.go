package daemon

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"path"
	"strings"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/internal/stream/distinct"
)

// topicJob follows one job's topic. Its batches are small, so they do not wait in the queue behind files.
type topicJob struct {
	*Daemon
	job      string
	settings config.Settings
	table    string
	meter    stream.Meter
	log      *slog.Logger
	notes    stream.Notes
}

// Stream is the state of a topic.
type Stream struct {
	Job   string `json:"job"`
	Table string `json:"table"`
	stream.Reading
}

// Streams returns the state of each topic.
func (d *Daemon) Streams() []Stream {
	list := []Stream{}
	for _, s := range d.streams {
		list = append(list, Stream{s.job, s.table, s.meter.Now()})
	}
	return list
}

func newStream(d *Daemon, job string, settings config.Settings) (_ *topicJob, err error) {
	settings.Follow = true
	s := &topicJob{Daemon: d, job: job, settings: settings, table: settings.Table, log: d.Log.With("job", job)}
	if settings.Field == "" {
		s.table, err = load.CheckTopic(d.NewLoad(job, settings))
	} else {
		_, err = distinct.Explain(d.newCount(job, settings))
	}
	d.Metrics.watchStream(job, &s.meter)
	return s, err
}

// clash refuses jobs that would share a topic's messages between them, where each was meant to have all.
func (s *topicJob) clash(other *topicJob) error {
	switch {
	case path.Base(s.settings.Files[0]) != path.Base(other.settings.Files[0]):
	case strings.EqualFold(s.table, other.table):
		return fmt.Errorf("job %s reads a topic of that name into table %s too, and a table has one place in a topic", other.job, s.table)
	case s.settings.Group != "" && s.settings.Group == other.settings.Group && s.settings.Files[0] == other.settings.Files[0]:
		return fmt.Errorf("job %s has the group %s too, so each would get only some of the partitions", other.job, s.settings.Group)
	}
	return nil
}

func (s *topicJob) run(ctx context.Context) {
	s.log.Info("following", "topic", s.settings.Files[0])
	publishing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	job, err := s.newJob(publishing)
	if err == nil {
		err = stream.Stream{
			URL: s.settings.Files[0], Runtime: s.runtimeFor(s.settings), Streaming: s.settings.Streaming, DB: s.DB, Table: s.table,
			Grace: s.GracePeriod(), Patient: true, Meter: &s.meter, Warn: func(message string) { s.log.Warn(message) },
		}.Run(ctx, job)
	}
	if err != nil {
		s.log.Warn("stopped with a batch unfinished, which will be read again", "error", err)
	}
}

func (s *topicJob) newJob(ctx context.Context) (stream.Job, error) {
	job := stream.Job{Added: s.added}
	add := func(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
		return load.RunBatch(ctx, s.NewLoad(s.job, s.settings), b)
	}
	if s.settings.Field != "" {
		var emit distinct.Emit
		if s.settings.To != "" {
			out, err := distinct.NewOutput(ctx, s.runtimeFor(s.settings), io.Discard, s.settings.To)
			if err != nil {
				return job, err
			}
			emit = out.Emit
		}
		follower, err := distinct.Follow(s.newCount(s.job, s.settings), emit)
		if err != nil {
			return job, err
		}
		add, job.Advance = follower.Add, follower.Advance
	}
	job.Add = func(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
		return guarded(func() (*catalog.Report, error) { return add(ctx, b) })
	}
	return job, nil
}

// added logs only what is out of the ordinary, since there may be a batch every second.
func (s *topicJob) added(r *catalog.Report) {
	s.Metrics.observeRun(About{Job: s.job}, r)
	for _, note := range s.notes.Fresh(r.Notes) {
		s.log.Info(note, "run", r.Number)
	}
	if len(r.Rejects) > 0 {
		first := r.Rejects[0]
		s.log.Warn("rejected messages", "run", r.Number, "rejected", r.Rejected, "first", fmt.Sprintf("%s:%d: %s", first.File, first.Line, first.Reason))
	}
}
