package catalog

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Reject is a bad row.
type Reject struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Raw    string `json:"raw"`
}

// SaveRejects stores some of a run's rejects, numbering them from first.
func SaveRejects(ctx context.Context, tx sink.Tx, run, first int64, rejects []Reject) error {
	rows := batcher.New(nil)
	defer rows.Release()
	for i, r := range rejects {
		rows.Add(0, nil, integer(run), integer(first+int64(i)), text(r.File), integer(r.Line), text(r.Reason), batcher.TextValue(r.Raw))
	}
	return tx.Append(ctx, "_loader_rejects", rows)
}

// EachReject visits a run's rejects in line order.
func EachReject(ctx context.Context, q sink.Querier, run int64, visit func(Reject) error) error {
	return eachRow(ctx, q, "rejects", []batcher.Value{integer(run)}, func(row batcher.Row) error {
		return visit(rejectOf(row))
	})
}

func rejectOf(row batcher.Row) Reject {
	return Reject{row.Value(0).String(), row.Value(1).Int(), row.Value(2).String(), string(row.Value(3).Data())}
}
