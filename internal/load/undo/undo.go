// Package undo takes a run back, as a new run.
//
// It makes the inverse of each change that the run recorded, finds the rows that the run wrote, and applies the
// inverses, latest first. If any of those rows has been edited since, it refuses.
package undo

import (
	"context"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Job is an undo to be run.
type Job struct {
	DB      sink.DB
	Runtime pipeline.Runtime
	// Number is that of the run to take back.
	Number  int64
	Cascade bool
	DryRun  bool
	// Samples is how many changes of each kind a dry run shows.
	Samples int
}

// Run runs the job. There is a report however it ends.
func Run(ctx context.Context, job Job) (*catalog.Report, error) {
	report := catalog.NewReport(catalog.ModeUndo)
	report.Undoes = job.Number
	run, err := catalog.Get(ctx, job.DB, job.Number)
	if err != nil {
		return report, report.Stop(err)
	}
	report.Table = run.Table
	report.Key = run.Key

	attempt := catalog.Attempt{
		DB:     job.DB,
		Run:    report.Run,
		DryRun: job.DryRun,
		Work: func(ctx context.Context, locked catalog.Locked) (*catalog.TableMetadata, error) {
			return locked.Metadata, undo(ctx, job, locked, report)
		},
	}
	return report, attempt.Do(ctx)
}

// undo is the whole undo, inside its transaction.
func undo(ctx context.Context, job Job, locked catalog.Locked, report *catalog.Report) error {
	run, err := findRun(ctx, locked.Table, job.Number)
	if err != nil {
		return err
	}
	if !job.DryRun {
		if err := report.TakeNumber(ctx, locked.Tx); err != nil {
			return err
		}
	}
	locked.Metadata.Revert(&run.Undo)
	if run.Changed() == 0 {
		return nil
	}

	t, err := newTarget(ctx, locked, run)
	if err != nil {
		return err
	}
	report.Undo = catalog.Undo{Columns: t.definition.Columns, System: run.Undo.System, InBlocks: true}
	graph := job.Runtime.NewGraph()
	defer graph.Close()
	inverses, err := invert(ctx, graph, t)
	if err != nil {
		return err
	}

	restorer := newRestorer(graph, t, job.Cascade)
	writer := restorer.writer
	writer.Recorder.Codec = catalog.NewCodec(&report.Undo, report.Key)
	if job.DryRun {
		writer.Recorder.Preview = &catalog.Preview{Run: report.Run, Limit: job.Samples}
	} else if run.Undo.First == nil {
		writer.Recorder.Journal = catalog.NewJournal(locked.Tx, report.Number)
	}
	if err := restorer.run(ctx, inverses); err != nil {
		return err
	}

	report.Notes = restorer.notes()
	report.Counts = writer.Counts
	report.Read = report.Inserted + report.Updated + report.Unchanged
	if job.DryRun {
		report.Changes = writer.Recorder.Preview.Diffs
	}
	return nil
}

// findRun reads a run's record under its table's lock, and refuses one that cannot be undone.
func findRun(ctx context.Context, table sink.Table, number int64) (*catalog.Run, error) {
	run, err := catalog.Get(ctx, table, number)
	if err != nil {
		return nil, err
	}
	if err := checkRun(run, table.Name()); err != nil {
		return nil, err
	}
	later, err := run.LastStanding(ctx, table)
	if err != nil {
		return nil, err
	}
	if later != nil {
		return nil, fault.Refused("run %d has changed table %s since run %d (undo it first)",
			later.Number, later.Table, number)
	}
	return run, nil
}

func checkRun(run *catalog.Run, table string) error {
	switch {
	case run.Status != catalog.Committed:
		return fault.Refused("run %d changed nothing: its status is %s", run.Number, run.Status)
	case run.Mode == catalog.ModeUndo:
		return fault.Refused("run %d is itself an undo (to redo run %d, load its files again)", run.Number, run.Undoes)
	case run.Mode == catalog.ModeDistinct:
		return fault.Refused("run %d merged events into sketches, from which nothing can be taken out", run.Number)
	case run.UndoneBy != 0:
		return fault.Refused("run %d has been undone already, by run %d", run.Number, run.UndoneBy)
	case run.Table != table:
		return fault.Refused("the search path now leads to table %s, and run %d was on another", table, run.Number)
	case run.Undo.Diverted > 0:
		return fault.Refused("a trigger stored rows of run %d outside table %s, where undo cannot follow", run.Number, table)
	case run.Expired:
		return fault.Refused("the undo data of run %d is no longer kept (see --keep-runs)", run.Number)
	}
	return nil
}
