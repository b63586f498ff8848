package main

import (
	"cmp"
	"io"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/configfile"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/sink"
)

// app is what the commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	configPath, job    string
	json               bool
	samples            int
	to                 string
	explain, thenServe bool
	stages             stageList

	// These are set when a command starts.
	started    bool
	takesTurns bool // waiting for other writers is routine
	settings   configfile.Job
	runtime    pipeline.Runtime
	db         sink.DB
	metrics    *metricsLog
}

// heapSlack is what the program may use beyond --memory before the collector works harder.
const heapSlack = 24 << 20

// action wraps a command's work in its set-up.
func (a *app) action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		a.started = true
		a.configPath, a.job = cmp.Or(a.configPath, os.Getenv("LOADER_CONFIG")), cmp.Or(a.job, os.Getenv("LOADER_JOB"))
		a.settings, err = configfile.Load(a.configPath, a.job, cmd.Flags())
		if err != nil {
			return fault.Usage("%w", err)
		}
		if a.samples < 0 {
			return fault.Usage("--samples cannot be negative")
		}
		if a.runtime, err = resource.NewRuntime(a.settings.Tuning, a.settings.Remote); err != nil {
			return err
		}
		if a.db, err = resource.OpenDB(a.settings.DB, a.runtime.Budget, a.waiting); err != nil {
			return err
		}
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(int64(a.runtime.Budget.Memory) + heapSlack)
		}
		if path := a.settings.MetricsLog; path != "" && cmd.Flags().Lookup("metrics-log") != nil {
			if a.metrics, err = openMetricsLog(path); err != nil {
				return fault.Usage("--metrics-log: %w", err)
			}
			a.runtime.OnTask = a.metrics.write
		}
		return work(cmd, args)
	}
}

func (a *app) waiting() {
	if !a.takesTurns {
		a.tell("note", "waiting for another writer to finish")
	}
}

func (a *app) close() {
	if a.runtime.Pool != nil {
		a.runtime.Close()
	}
	if a.metrics != nil {
		if err := a.metrics.close(); err != nil {
			a.tell("note", "the metrics log is incomplete: "+err.Error())
		}
	}
	if a.db != nil {
		a.db.Close()
	}
}

// useFiles lets the arguments overrule the job's files, and adds the flags' stages to the job's.
func (a *app) useFiles(args []string) error {
	if len(args) > 0 {
		a.settings.Files = args
	}
	a.settings.Stages = append(a.settings.Stages, a.stages.list...)
	if err := cmp.Or(a.settings.RequireJob(), configfile.Validate(&a.settings.Settings)); err != nil {
		return fault.Usage("%w", err)
	}
	return nil
}

// spec returns the command's files and stages.
func (a *app) spec() pipeline.Spec { return pipeline.Spec{Input: a.settings.Input, Stdin: a.stdin} }

func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fault.Usage("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

func runNumber(arg string) (int64, error) {
	number, err := strconv.ParseInt(arg, 10, 64)
	if err != nil || number < 1 {
		return 0, fault.Usage("%q is not a run number (see loader runs)", arg)
	}
	return number, nil
}
