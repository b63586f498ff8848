package load

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/sink"
)

// reject sets a row aside, after reading has ended. Unkeyed says that its key could not be read.
func (r *run) reject(out *batcher.Batch, row batcher.Row, reason string, unkeyed bool) {
	out.Reject(row.Line(), row.Raw(), reason)
	if t := &r.tallies[r.fileOf(row.Line())]; unkeyed {
		t.rejectUnkeyed(1)
	} else {
		t.rejected.Add(1)
	}
}

func (r *run) rejected() (n int64) {
	for i := range r.tallies {
		n += r.tallies[i].rejected.Load()
	}
	return n
}

var errEnough = errors.New("enough rejects")

// eachRejects visits the first limit rejects, in line order and a batch at a time.
func (r *run) eachRejects(ctx context.Context, limit int64, visit func(first int64, rejects []history.Reject) error) error {
	if min(limit, r.graph.Rejects().Len()) == 0 {
		return nil
	}
	var seen int64
	err := r.graph.Rejects().Rows().Each(ctx, "save rejects", func(b *batcher.Batch) error {
		rejects := make([]history.Reject, min(int64(len(b.Rows)), limit-seen))
		for i := range rejects {
			row := b.Rows[i]
			file := r.result.Files[r.fileOf(row.Line())]
			rejects[i] = history.Reject{File: file.Name, Line: row.Line() - file.Offset, Reason: row.Value(0).String(), Raw: string(row.Raw())}
		}
		if room := r.Samples - len(r.result.Rejects); room > 0 && seen == int64(len(r.result.Rejects)) {
			r.result.Rejects = append(r.result.Rejects, rejects[:min(room, len(rejects))]...)
		}
		err := visit(seen+1, rejects)
		if seen += int64(len(rejects)); err == nil && seen == limit {
			return errEnough
		}
		return err
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (r *run) saveRejects(ctx context.Context, tx sink.Tx, limit int64) error {
	return r.eachRejects(ctx, limit, func(first int64, rejects []history.Reject) error {
		return history.SaveRejects(ctx, tx, r.result.Number, first, rejects)
	})
}

// refusedRejects is how many rejects a refused run keeps: enough to see why, while its file still has them all.
const refusedRejects = 1000

func (r *run) saveFirstRejects(ctx context.Context, tx sink.Tx) error {
	return r.saveRejects(ctx, tx, refusedRejects)
}

// withSampleRejects fills in the result's samples for a run that was refused or will store none, and returns ending.
func (r *run) withSampleRejects(ctx context.Context, ending error) error {
	if ending != nil && !fault.IsRefused(ending) {
		return ending
	}
	if err := r.eachRejects(ctx, int64(r.Samples), func(int64, []history.Reject) error { return nil }); err != nil {
		return err
	}
	return ending
}
