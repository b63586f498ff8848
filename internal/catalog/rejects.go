package catalog

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/sink"
)

// SaveRejects stores a pipeline's first limit rejects with the run, and keeps some samples in the report.
func (r *Report) SaveRejects(ctx context.Context, tx sink.Tx, from *pipeline.Pipeline, limit int64, samples int) error {
	r.Rejects = nil
	start, _ := r.positions()
	return from.EachRejects(ctx, limit, func(before int64, rejects []pipeline.Reject) error {
		wanted := min(samples-len(r.Rejects), len(rejects))
		r.Rejects = append(r.Rejects, rejects[:wanted]...)
		return appendRejects(ctx, tx, r.Number, start+before+1, rejects)
	})
}

// appendRejects numbers the rejects from first.
func appendRejects(ctx context.Context, tx sink.Tx, run, first int64, rejects []pipeline.Reject) error {
	rows := batcher.New(nil)
	defer rows.Release()
	for i, r := range rejects {
		position := integer(first + int64(i))
		rows.Add(0, nil, integer(run), position, text(r.File), integer(r.Line), text(r.Reason), batcher.TextValue(r.Raw))
	}
	return tx.Append(ctx, "_loader_rejects", rows)
}

// EachReject visits the run's rejects, table by table and in line order.
func (r *Run) EachReject(ctx context.Context, q sink.Querier, visit func(pipeline.Reject) error) error {
	after, last := r.positions()
	args := []batcher.Value{integer(r.Number), integer(after), integer(last)}
	return eachRow(ctx, q, "rejects", args, func(row batcher.Row) error {
		return visit(rejectOf(row))
	})
}

func rejectOf(row batcher.Row) pipeline.Reject {
	return pipeline.Reject{
		File:   row.Value(0).String(),
		Line:   row.Value(1).Int(),
		Reason: row.Value(2).String(),
		Raw:    string(row.Value(3).Data()),
	}
}
