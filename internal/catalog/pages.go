package catalog

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

// ChangesAfter returns up to limit of the run's changes after a position, of one kind or of all for 0.
// Next is the position to go on from, or 0 at the end.
func (r *Run) ChangesAfter(
	ctx context.Context, q sink.Querier, op sink.Op, after int64, limit int,
) (diffs []Diff, next int64, err error) {
	first, last := op, op
	if op == 0 {
		first, last = sink.Insert, sink.Delete
	}
	// One more than the limit is asked for, to learn whether there is another page.
	args := []batcher.Value{integer(after), integer(int64(first)), integer(int64(last)), integer(int64(limit + 1))}

	diffs = []Diff{}
	reached := after
	err = r.eachChange(ctx, q, "page of changes", func(c Change) error {
		if len(diffs) == limit {
			next = reached
			return nil
		}
		diffs = append(diffs, r.Diff(c))
		reached = c.Position
		return nil
	}, args...)
	return diffs, next, err
}

// RejectsAfter is ChangesAfter for the run's rejects.
func (r *Run) RejectsAfter(
	ctx context.Context, q sink.Querier, after int64, limit int,
) (rejects []pipeline.Reject, next int64, err error) {
	args := []batcher.Value{integer(r.Number), integer(after), integer(int64(limit + 1))}
	rejects = []pipeline.Reject{}
	err = eachRow(ctx, q, "page of rejects", args, func(row batcher.Row) error {
		if len(rejects) == limit {
			next = after + int64(limit)
			return nil
		}
		rejects = append(rejects, rejectOf(row))
		return nil
	})
	return rejects, next, err
}

// EachChangeTo visits the run's changes to the rows that have these values in these columns.
func (r *Run) EachChangeTo(
	ctx context.Context, q sink.Querier, columns []batcher.Column, values []batcher.Value, visit func(Change) error,
) error {
	positions := make([]int, len(columns))
	// The database looks for the longest value's bytes, which spares decoding nearly all the images.
	var needle []byte
	for i, c := range columns {
		positions[i] = slices.IndexFunc(r.Undo.Columns, func(then batcher.Column) bool { return then.Name == c.Name })
		if positions[i] < 0 {
			return nil
		}
		encoded := appendImage(nil, values[i:i+1])[1:]
		isStoredAlike := r.Undo.Columns[positions[i]].Type == c.Type && c.Type != batcher.TypeOther
		if isStoredAlike && len(encoded) > len(needle) {
			needle = encoded
		}
	}

	visitMatching := func(c Change) error {
		image := c.New
		if c.Op == sink.Delete {
			image = c.Old
		}
		for i, position := range positions {
			if image[position].String() != values[i].String() {
				return nil
			}
		}
		return visit(c)
	}
	if len(needle) == 0 {
		return r.EachChange(ctx, q, visitMatching)
	}
	return r.eachChange(ctx, q, "changes that hold", visitMatching, batcher.DataValue(batcher.Bytes, needle))
}
