package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Attempt is the life of a run around its work: take the lock,
// then commit with a record, or roll back and record why.
type Attempt struct {
	DB  sink.DB
	Run *Run
	// DryRun rolls back whatever happens, and records nothing.
	DryRun bool
	// KeepRuns is how many of the table's runs keep their undo data and rejects, unless the table remembers a number.
	KeepRuns int
	// Work does the run, and calls TakeNumber unless it is a dry one. It may set the run's status to Skipped.
	Work func(ctx context.Context, tx sink.Tx, memory *Memory) error
	Hooks
	// Refused, if set, adds to the record of a run that a guard stopped.
	Refused func(ctx context.Context, tx sink.Tx) error
}

// Hooks are for a run that something else depends on. Each may be nil.
type Hooks struct {
	// Before and After run in its transaction, around its work.
	Before, After Step
	// Retried reports whether the run will be tried again after an error, which is then not recorded.
	Retried func(error) bool
}

// Step is something more to be done in a run's transaction.
type Step func(ctx context.Context, tx sink.Tx, r *Run) error

func (s Step) do(ctx context.Context, tx sink.Tx, r *Run) error {
	if s == nil {
		return nil
	}
	return s(ctx, tx, r)
}

// ErrAbandoned, from a Step, rolls the run back and leaves no record.
var ErrAbandoned = errors.New("the run was abandoned")

const (
	// recordTimeout bounds the wait to record a failure: the database may be gone, or held by the next run.
	recordTimeout      = 30 * time.Second
	interruptedTimeout = 2 * time.Second
)

// Do fills in the run's status and returns the error that ended it, if any.
func (a *Attempt) Do(ctx context.Context) error {
	r := a.Run
	tx, err := a.DB.Begin(ctx, r.Table)
	began := err == nil
	if began {
		err = a.work(ctx, tx)
	}
	if errors.Is(err, sink.ErrCommitUnknown) {
		err = a.settle(ctx, err)
	}
	r.DurationMS = time.Since(r.StartedAt).Milliseconds()
	if err == nil {
		return nil
	}
	err = r.Stop(err)
	// A wrong command is no run. If the record cannot be written, the error that ended the run is still the one to report.
	if !began || a.DryRun || fault.IsUsage(err) || errors.Is(err, ErrAbandoned) || errors.Is(err, sink.ErrCommitUnknown) ||
		a.Retried != nil && a.Retried(err) || a.recordFailure(ctx) != nil {
		r.Number = 0
	}
	return err
}

func (a *Attempt) work(ctx context.Context, tx sink.Tx) error {
	defer tx.Close() // also after a panic, which a daemon outlives
	r := a.Run
	r.Table = tx.Name()
	memory, err := Recall(ctx, tx)
	if err == nil {
		err = a.Before.do(ctx, tx, r)
	}
	if err == nil {
		err = a.Work(ctx, tx, memory)
	}
	if err == nil {
		err = a.After.do(ctx, tx, r)
	}
	if err == nil {
		err = tx.Check(ctx)
	}
	if err != nil {
		return err
	}
	if a.DryRun {
		r.Status = DryRun
		return nil
	}
	if r.Job != "" {
		memory.Succeeded[r.Job] = time.Now().UTC().Truncate(time.Millisecond)
	}
	memory.KeepRuns = cmp.Or(a.KeepRuns, memory.KeepRuns)
	for _, step := range []func(context.Context, sink.Tx) error{memory.Save, r.save, r.markUndone, memory.expire} {
		if err := step(ctx, tx); err != nil {
			return err
		}
	}
	return tx.Commit(ctx)
}

// TakeNumber gives the run its number. PostgreSQL never takes one back, so a wrong command should be found first.
func (r *Run) TakeNumber(ctx context.Context, tx sink.Tx) error {
	rows, err := sink.Named(ctx, tx, "next run", integer(r.Number))
	if err == nil {
		r.Number = rows[0].Value(0).Int()
	}
	return err
}

func (r *Run) markUndone(ctx context.Context, tx sink.Tx) (err error) {
	if r.Undoes != 0 {
		_, err = sink.Named(ctx, tx, "mark undone", integer(r.Number), integer(r.Undoes))
	}
	return err
}

// afterwards returns a context for tidying up, which an interruption shortens and does not end.
func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	if ctx.Err() != nil {
		return context.WithTimeout(context.WithoutCancel(ctx), interruptedTimeout)
	}
	return context.WithTimeout(ctx, recordTimeout)
}

// settle finds out whether a commit happened. Once the table's lock is free, the run's record says.
func (a *Attempt) settle(ctx context.Context, lost error) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	tx, err := a.DB.Begin(ctx, a.Run.Table)
	if err == nil {
		defer tx.Close()
		_, err = Get(ctx, tx, a.Run.Number)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, ErrNoRun):
		return sink.Unavailable(errors.New("lost the connection to the database before the commit"))
	default:
		return fmt.Errorf("%w, so run %d may or may not have committed: see loader runs", lost, a.Run.Number)
	}
}

func (a *Attempt) recordFailure(ctx context.Context) error {
	ctx, cancel := afterwards(ctx)
	defer cancel()
	tx, err := a.DB.Begin(ctx, "")
	if err != nil {
		return err
	}
	defer tx.Close()
	err = a.Run.TakeNumber(ctx, tx)
	if err == nil && a.Run.Status == Refused && a.Refused != nil {
		err = a.Refused(ctx, tx)
	}
	if err == nil {
		err = a.Run.save(ctx, tx)
	}
	if err != nil {
		return err
	}
	return tx.Commit(ctx)
}
