package daemon

import (
	"cmp"
	"log/slog"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/resource"
)

// Config describes a daemon to Open.
type Config struct {
	// Settings give the database, the tuning and what is served.
	Settings config.Settings
	Jobs     configfile.Jobs
	Log      *slog.Logger
	// OnTask, if set, is told of each task that the workers finish.
	OnTask func(engine.Task)
	// ProcessFiles are those of Options.
	ProcessFiles []string
}

// Open checks the jobs, and makes a daemon with workers and databases of its own. Nothing runs until Run is called.
func Open(c Config) (*Daemon, error) {
	o := Options{Serving: c.Settings.Serving, Jobs: c.Jobs, Log: c.Log, ProcessFiles: c.ProcessFiles}
	var err error
	o.Runtime, err = resource.NewRuntime(c.Settings.Tuning, c.Settings.Remote)
	if err != nil {
		return nil, err
	}
	o.Runtime.OnTask = c.OnTask

	o.DB, err = resource.OpenDB(c.Settings.DB, c.Settings.StateSchema, o.Runtime.Budget, nil)
	if err != nil {
		o.Close()
		return nil, err
	}
	o.ConsoleDB, err = resource.OpenDB(cmp.Or(o.QueryDB, c.Settings.DB), c.Settings.StateSchema, o.Runtime.Budget, nil)
	if err != nil {
		o.Close()
		return nil, err
	}
	d, err := newDaemon(o)
	if err != nil {
		o.Close()
		return nil, err
	}
	return d, nil
}

// Close releases the workers and the databases. A daemon that was run must have stopped first.
func (o *Options) Close() {
	o.Runtime.Close()
	if o.DB != nil {
		o.DB.Close()
	}
	if o.ConsoleDB != nil {
		o.ConsoleDB.Close()
	}
}
