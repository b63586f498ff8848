package daemon

import (
	"errors"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream/distinct"
	"github.com/loader/loader/internal/stream/kafka"
)

// samples is how many rejects, and changes of each kind, a report shows.
const samples = 10

// countsDistinct tells a job that counts distinct values from one that loads rows.
func countsDistinct(s config.Settings) bool { return s.Field != "" }

// addJob checks a job of the config, and adds whatever follows its topic or watches for its files.
func (d *Daemon) addJob(name string, s config.Settings) error {
	if err := checkOutput(s); err != nil {
		return err
	}
	if s.FromTopic() {
		if err := d.addTopic(name, s); err != nil {
			return err
		}
	}
	if s.Watch != "" {
		return d.addWatcher(name, s)
	}
	return nil
}

// checkOutput refuses a job that would print its results, since a daemon has nobody to read them.
func checkOutput(s config.Settings) error {
	if countsDistinct(s) && s.Table == "" {
		return errors.New("a daemon keeps its distinct counts in the database, so name their table")
	}
	if s.To == "" {
		return nil
	}
	if !countsDistinct(s) || !config.IsTopic(s.To) {
		return errors.New("a daemon takes to only for distinct counts, and only as a topic")
	}
	_, err := kafka.New(s.To, s.Remote)
	return err
}

// Settings returns those of a job that takes uploads, or for "" those that hold with no job.
func (d *Daemon) Settings(job string) (config.Settings, error) {
	if job == "" {
		return d.Jobs.Plain, nil
	}
	settings, ok := d.Jobs.Named[job]
	if !ok {
		return settings, fault.Usage("there is no job %q", job)
	}
	if countsDistinct(settings) {
		return settings, fault.Usage("job %s counts distinct values, and takes no uploads", job)
	}
	return settings, nil
}

// NewLoad returns a load of a job's files on the daemon's database and workers.
func (d *Daemon) NewLoad(job string, s config.Settings) load.Job {
	return load.Job{
		DB:      d.DB,
		Runtime: d.runtimeFor(s),
		Spec:    pipeline.Spec{Input: s.Input},
		Target:  s.Target,
		Name:    job,
		Samples: samples,
	}
}

// newCount is NewLoad for a job that counts distinct values.
func (d *Daemon) newCount(job string, s config.Settings) distinct.Job {
	return distinct.Job{
		Runtime:   d.runtimeFor(s),
		Spec:      pipeline.Spec{Input: s.Input},
		Counting:  s.Counting,
		Samples:   samples,
		DB:        d.DB,
		Table:     s.Table,
		Name:      job,
		Force:     s.Force,
		KeepRuns:  s.KeepRuns,
		Retention: s.Retention,
	}
}

// runtimeFor returns the daemon's runtime with a job's own settings for brokers and buckets.
func (d *Daemon) runtimeFor(s config.Settings) pipeline.Runtime {
	runtime := d.Runtime
	runtime.Remote = s.Remote
	return runtime
}
