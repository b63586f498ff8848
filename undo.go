package loader

import (
	"context"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/load/undo"
	"github.com/loader/loader/internal/resource"
)

// UndoOptions varies an Undo. The zero value is what `loader undo` does with no flags.
type UndoOptions struct {
	// Cascade allows deletes that foreign keys pass on to other tables, which no undo can bring back.
	Cascade bool
	// DryRun counts what would be restored, and changes nothing.
	DryRun bool
	Tuning config.Tuning
}

// Undo restores a table's rows as they were before a run, as a new run. The Result counts the rows that the undo
// itself inserted, updated and deleted. The database is a SQLite file's path or a postgres:// URL.
//
// The error is ErrRefused if the run cannot be undone exactly: for example while a later run of the table stands,
// or if a row that the run wrote has been edited since.
func Undo(ctx context.Context, database string, run int64, options UndoOptions) (Result, error) {
	runtime, err := startRuntime(config.Settings{Tuning: options.Tuning})
	if err != nil {
		return Result{}, err
	}
	defer runtime.Close()
	db, err := resource.OpenDB(database, "", runtime.Budget, nil)
	if err != nil {
		return Result{}, err
	}
	defer db.Close()

	report, err := undo.Run(ctx, undo.Job{
		DB:      db,
		Runtime: runtime,
		Number:  run,
		Cascade: options.Cascade,
		DryRun:  options.DryRun,
	})
	if err != nil {
		return resultOf(report), markRefused(report, err)
	}
	return resultOf(report), nil
}
