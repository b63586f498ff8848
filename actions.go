package loader

import (
	"context"
	"errors"
	"io"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/internal/tool/printing"
)

// Count returns the number of rows.
func (p Pipeline) Count(ctx context.Context) (int64, error) {
	runtime, err := p.start(config.Target{})
	if err != nil {
		return 0, err
	}
	defer runtime.Close()

	report, err := printing.Count(ctx, printing.Job{Runtime: runtime, Spec: p.spec(), Samples: 1})
	if err != nil {
		return report.Rows, err
	}
	return report.Rows, rejectedError(report.Rejected, report.Rejects)
}

// Print writes the rows as CSV, or as plain lines if they still are that.
func (p Pipeline) Print(ctx context.Context, out io.Writer) error {
	runtime, err := p.start(config.Target{})
	if err != nil {
		return err
	}
	defer runtime.Close()

	report, err := printing.Print(ctx, printing.Job{Runtime: runtime, Spec: p.spec(), Samples: 1}, out, "")
	if err != nil {
		return err
	}
	return rejectedError(report.Rejected, report.Rejects)
}

// Load applies the rows to a table, as one run. The database is a SQLite file's path or a postgres:// URL.
// Here and in [Undo] and [Rejects], the URL's parameter state_schema does what --state-schema does.
func (p Pipeline) Load(ctx context.Context, database string, target config.Target) (Result, error) {
	return LoadAll(ctx, database, Load{Rows: p, Target: target})
}

// Load is one table's share of LoadAll.
type Load struct {
	Rows   Pipeline
	Target config.Target
}

// LoadAll applies several pipelines to their tables as one run, which commits whole or not at all, and has one undo.
// Rows go in parents first and are deleted children first, by the database's foreign keys. The run has the tuning of
// the first pipeline, and is a dry one if any target asks for that.
func LoadAll(ctx context.Context, database string, loads ...Load) (Result, error) {
	if len(loads) == 0 {
		return Result{}, errors.New("there is nothing to load")
	}
	for _, l := range loads[1:] {
		settings := l.Rows.settings(l.Target)
		if err := settings.Validate(); err != nil {
			return Result{}, err
		}
	}
	runtime, err := loads[0].Rows.start(loads[0].Target)
	if err != nil {
		return Result{}, err
	}
	defer runtime.Close()
	db, err := resource.OpenDB(database, "", runtime.Budget, nil)
	if err != nil {
		return Result{}, err
	}
	defer db.Close()

	var jobs []load.Job
	for _, l := range loads {
		jobs = append(jobs, load.Job{DB: db, Runtime: runtime, Spec: l.Rows.spec(), Target: l.Target, Samples: 1})
	}
	report, err := load.RunAll(ctx, jobs)
	if err != nil {
		return resultOf(report), markRefused(report, err)
	}
	return resultOf(report), rejectedError(report.Rejected, report.Rejects)
}

func (p Pipeline) settings(target config.Target) config.Settings {
	return config.Settings{Input: p.asConfig(), Tuning: p.tuning, Target: target}
}

func (p Pipeline) start(target config.Target) (pipeline.Runtime, error) {
	return startRuntime(p.settings(target))
}

// startRuntime checks the settings and starts the workers, which the caller must stop with Close.
func startRuntime(settings config.Settings) (pipeline.Runtime, error) {
	if err := settings.Validate(); err != nil {
		return pipeline.Runtime{}, err
	}
	return resource.NewRuntime(settings.Tuning, config.Remote{})
}
