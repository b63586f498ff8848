package catalog

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/loader/loader/sink"
)

// Attempt is the life of a run around its work: it takes the lock, and then commits with a record, or rolls back and
// records why.
type Attempt struct {
	DB  sink.DB
	Run *Run
	// DryRun rolls back whatever happens, and records nothing.
	DryRun bool
	// KeepRuns is how many of the table's runs keep their undo data and rejects. With 0, the table's own number holds.
	KeepRuns int
	// Work does the run, and calls TakeNumber unless it is a dry one. It may set the run's status to Skipped.
	// It returns the table's metadata, which is saved with the run.
	Work  func(ctx context.Context, target Locked) (*TableMetadata, error)
	Hooks Hooks
	// Refused, if set, adds to the record of a run that a guard stopped.
	Refused func(ctx context.Context, tx sink.Tx) error
}

// Locked is a table that a run holds.
type Locked struct {
	Tx       sink.Tx
	Table    sink.Table
	Metadata *TableMetadata
}

// Hooks are for a run that something else depends on. Each may be nil.
type Hooks struct {
	// Before and After run in its transaction, around its work.
	Before, After Step
	// Retried reports whether the run will be tried again after an error, which is then not recorded.
	Retried func(error) bool
}

// Step is something more to be done in a run's transaction.
type Step func(ctx context.Context, table sink.Table, r *Run) error

func (s Step) do(ctx context.Context, table sink.Table, r *Run) error {
	if s == nil {
		return nil
	}
	return s(ctx, table, r)
}

// ErrAbandoned is for a Step to return. It rolls the run back and leaves no record.
var ErrAbandoned = errors.New("the run was abandoned")

// Do fills in the run's status, and returns the error that ended it, if any.
func (a *Attempt) Do(ctx context.Context) error {
	r := a.Run
	tx, err := a.DB.Begin(ctx, sink.TxOptions{Lock: []string{r.Table}, DryRun: a.DryRun})
	if err != nil {
		r.stopClock()
		return r.Stop(err)
	}

	err = a.transact(ctx, tx)
	if errors.Is(err, sink.ErrCommitUnknown) {
		err = a.checkCommit(ctx, err)
	}
	r.stopClock()
	if err == nil {
		return nil
	}

	err = r.Stop(err)
	// If the record cannot be written, the error that ended the run is still the one to report.
	if !a.deservesRecord(err) || a.recordFailure(ctx) != nil {
		r.Number = 0
	}
	return err
}

func (a *Attempt) transact(ctx context.Context, tx sink.Tx) error {
	defer tx.Close() // This also holds after a panic, which a daemon outlives.
	table, err := tx.Open(ctx, a.Run.Table)
	if err != nil {
		return err
	}
	a.Run.Table = table.Name()
	metadata, err := ReadMetadata(ctx, table)
	if err != nil {
		return err
	}

	if err := a.Hooks.Before.do(ctx, table, a.Run); err != nil {
		return err
	}
	metadata, err = a.Work(ctx, Locked{Tx: tx, Table: table, Metadata: metadata})
	if err != nil {
		return err
	}
	if err := a.Hooks.After.do(ctx, table, a.Run); err != nil {
		return err
	}
	if err := tx.Check(ctx); err != nil {
		return err
	}
	notes, err := tx.Finish(ctx, sink.FinishOptions{DryRun: a.DryRun})
	if err != nil {
		return err
	}
	a.Run.Notes = append(a.Run.Notes, notes...)

	if a.DryRun {
		a.Run.Status = DryRun
		return nil
	}
	if err := a.recordSuccess(ctx, table, metadata); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

func (a *Attempt) recordSuccess(ctx context.Context, table sink.Table, metadata *TableMetadata) error {
	r := a.Run
	if r.Job != "" {
		metadata.Succeeded[r.Job] = time.Now().UTC().Truncate(time.Millisecond)
	}
	metadata.Awaited = false
	metadata.KeepRuns = cmp.Or(a.KeepRuns, metadata.KeepRuns)
	if err := metadata.Save(ctx, table); err != nil {
		return err
	}
	if err := r.save(ctx, table); err != nil {
		return err
	}
	if r.Undoes != 0 {
		if err := exec(ctx, table, "mark undone", integer(r.Number), integer(r.Undoes)); err != nil {
			return err
		}
	}
	return expire(ctx, table, metadata.KeepRuns)
}
