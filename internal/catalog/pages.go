package catalog

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

// ChangesAfter returns up to limit of the run's changes after a position, of one kind or of all for 0.
// Next is the position to go on from, or 0 at the end.
func (r *Run) ChangesAfter(
	ctx context.Context, q sink.Querier, op sink.Op, after int64, limit int,
) (diffs []Diff, next int64, err error) {
	diffs = []Diff{}
	reached := after
	for _, part := range r.Parts() {
		// One more than the limit is asked for, to learn whether there is another page.
		err = part.firstChanges(ctx, q, changeFilter{after: after, op: op}, limit+1-len(diffs), func(c Change) {
			if len(diffs) == limit {
				next = reached
				return
			}
			diffs = append(diffs, part.Diff(c))
			reached = c.Position
		})
		if err != nil || next != 0 {
			break
		}
	}
	return diffs, next, err
}

// RejectsAfter is ChangesAfter for the run's rejects.
func (r *Run) RejectsAfter(
	ctx context.Context, q sink.Querier, after int64, limit int,
) (rejects []pipeline.Reject, next int64, err error) {
	start, last := r.positions()
	reached := max(after, start)
	args := []batcher.Value{integer(r.Number), integer(reached), integer(last), integer(int64(limit + 1))}
	rejects = []pipeline.Reject{}
	err = eachRow(ctx, q, "page of rejects", args, func(row batcher.Row) error {
		if len(rejects) == limit {
			next = reached
			return nil
		}
		rejects = append(rejects, rejectOf(row))
		reached = row.Value(4).Int()
		return nil
	})
	return rejects, next, err
}
