package loader

import (
	"context"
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
	runtime, err := p.start(target)
	if err != nil {
		return Result{}, err
	}
	defer runtime.Close()
	db, err := resource.OpenDB(database, "", runtime.Budget, nil)
	if err != nil {
		return Result{}, err
	}
	defer db.Close()

	report, err := load.Run(ctx, load.Job{DB: db, Runtime: runtime, Spec: p.spec(), Target: target, Samples: 1})
	if err != nil {
		return resultOf(report), markRefused(report, err)
	}
	return resultOf(report), rejectedError(report.Rejected, report.Rejects)
}

func (p Pipeline) start(target config.Target) (pipeline.Runtime, error) {
	return startRuntime(config.Settings{Input: p.asConfig(), Tuning: p.tuning, Target: target})
}

// startRuntime checks the settings and starts the workers, which the caller must stop with Close.
func startRuntime(settings config.Settings) (pipeline.Runtime, error) {
	if err := settings.Validate(); err != nil {
		return pipeline.Runtime{}, err
	}
	return resource.NewRuntime(settings.Tuning, config.Remote{})
}
