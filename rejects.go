package loader

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
)

// Reject is a row that a run rejected.
type Reject struct {
	File   string
	Line   int64
	Reason string
	// Raw is the record as the file had it, without its line end.
	Raw string
}

// Rejects lists a run's rejects in line order, reading them from the database as the loop goes. An error is the
// last thing that it yields. It is an error if there is no such run, or if its rejects are no longer kept.
//
// A run that was not committed may have kept only its first rejects.
func Rejects(ctx context.Context, database string, run int64) iter.Seq2[Reject, error] {
	return func(yield func(Reject, error) bool) {
		stopped := false
		err := eachReject(ctx, database, run, func(r pipeline.Reject) error {
			stopped = !yield(Reject{File: r.File, Line: r.Line, Reason: r.Reason, Raw: r.Raw}, nil)
			if stopped {
				return errLoopEnded
			}
			return nil
		})
		if err != nil && !stopped {
			yield(Reject{}, err)
		}
	}
}

var errLoopEnded = errors.New("the loop over the rejects has ended")

func eachReject(ctx context.Context, database string, number int64, visit func(pipeline.Reject) error) error {
	budget, err := pipeline.NewBudget(config.Tuning{})
	if err != nil {
		return err
	}
	db, err := resource.OpenDB(database, "", budget, nil)
	if err != nil {
		return err
	}
	defer db.Close()

	run, err := catalog.Get(ctx, db, number)
	if err != nil {
		return err
	}
	if run.Rejected > 0 && !run.KeepsRejects() {
		return fmt.Errorf("the rejects of run %d are no longer kept (see --keep-runs)", number)
	}
	return run.EachReject(ctx, db, visit)
}
