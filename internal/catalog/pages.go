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
func (r *Run) ChangesAfter(ctx context.Context, q sink.Querier, op sink.Op, after int64, limit int) (diffs []Diff, next int64, err error) {
	first, last := op, op
	if op == 0 {
		first, last = sink.Insert, sink.Delete
	}
	diffs = []Diff{}
	err = r.eachChange(ctx, q, "page of changes", func(c Change) error {
		if len(diffs) == limit {
			next = after
		} else {
			diffs, after = append(diffs, r.Diff(c)), c.Position
		}
		return nil
	}, integer(after), integer(int64(first)), integer(int64(last)), integer(int64(limit+1)))
	return diffs, next, err
}

// RejectsAfter is ChangesAfter for the run's rejects.
func (r *Run) RejectsAfter(ctx context.Context, q sink.Querier, after int64, limit int) (rejects []pipeline.Reject, next int64, err error) {
	rejects = []pipeline.Reject{}
	err = eachRow(ctx, q, "page of rejects", []batcher.Value{integer(r.Number), integer(after), integer(int64(limit + 1))}, func(row batcher.Row) error {
		if len(rejects) == limit {
			next = after + int64(limit)
		} else {
			rejects = append(rejects, rejectOf(row))
		}
		return nil
	})
	return rejects, next, err
}

// WithChanges returns the table's runs that changed it and have not expired, newest first.
func WithChanges(ctx context.Context, q sink.Querier, table string) ([]*Run, error) {
	return queryRuns(ctx, q, "runs with changes", text(table))
}

// LastCommitted returns the number of the table's latest run that committed, or 0.
func LastCommitted(ctx context.Context, q sink.Querier, table string) (int64, error) {
	rows, err := sink.Named(ctx, q, "last committed run", text(table))
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Value(0).Int(), nil
}

// EachChangeTo visits the run's changes to the rows that have these values in these columns.
func (r *Run) EachChangeTo(ctx context.Context, q sink.Querier, columns []batcher.Column, values []batcher.Value, visit func(Change) error) error {
	positions, needle := make([]int, len(columns)), []byte{}
	for i, c := range columns {
		positions[i] = slices.IndexFunc(r.Undo.Columns, func(then batcher.Column) bool { return then.Name == c.Name })
		if positions[i] < 0 {
			return nil
		}
		// The database looks for the longest value's bytes, which spares decoding nearly all the images.
		if part := appendImage(nil, values[i:i+1])[1:]; len(part) > len(needle) && r.Undo.Columns[positions[i]].Type == c.Type && c.Type != batcher.TypeOther {
			needle = part
		}
	}
	matching := func(c Change) error {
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
		return r.EachChange(ctx, q, matching)
	}
	return r.eachChange(ctx, q, "changes that hold", matching, batcher.DataValue(batcher.Bytes, needle))
}
