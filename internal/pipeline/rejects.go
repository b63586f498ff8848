package pipeline

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/history"
)

var errEnough = errors.New("enough rejects")

// EachRejects is an action, and must be the graph's last. It visits the first limit
// rejects, in line order and a batch at a time, with the number of those before.
func (p *Pipeline) EachRejects(ctx context.Context, limit int64, visit func(before int64, rejects []history.Reject) error) error {
	if min(limit, p.graph.Rejects().Len()) == 0 {
		return nil
	}
	var seen int64
	err := p.graph.Rejects().Rows().Each(ctx, "list rejects", func(b *batcher.Batch) error {
		rejects := make([]history.Reject, min(int64(len(b.Rows)), limit-seen))
		for i := range rejects {
			row := b.Rows[i]
			file := p.Reader.Files()[p.FileOf(nil, row.Line())]
			rejects[i] = history.Reject{File: file.Name, Line: row.Line() - file.Offset, Reason: row.Value(0).String(), Raw: string(row.Raw())}
		}
		err := visit(seen, rejects)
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

// SampleRejects is EachRejects for a few.
func (p *Pipeline) SampleRejects(ctx context.Context, limit int) (sample []history.Reject, err error) {
	err = p.EachRejects(ctx, int64(limit), func(_ int64, rejects []history.Reject) error {
		sample = append(sample, rejects...)
		return nil
	})
	return sample, err
}
