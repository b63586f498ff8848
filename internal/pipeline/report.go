package pipeline

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/sink"
)

var errEnough = errors.New("enough rejects")

// eachRejects is an action, and must be the graph's last. It visits the first limit
// rejects, in line order and a batch at a time, with the number of those before.
func (p *Pipeline) eachRejects(ctx context.Context, limit int64, visit func(before int64, rejects []catalog.Reject) error) error {
	if min(limit, p.graph.Rejects().Len()) == 0 {
		return nil
	}
	var seen int64
	err := p.graph.Rejects().Rows().Each(ctx, "list rejects", func(b *batcher.Batch) error {
		rejects := make([]catalog.Reject, min(int64(len(b.Rows)), limit-seen))
		for i := range rejects {
			row := b.Rows[i]
			file, line := p.Reader.Files()[p.FileOf(nil, row.Line())].Locate(row.Line())
			rejects[i] = catalog.Reject{File: file, Line: line, Reason: row.Value(0).String(), Raw: string(row.Raw())}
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

// SaveRejects stores the first limit rejects with a run, and keeps a sample in its report.
func (p *Pipeline) SaveRejects(ctx context.Context, tx sink.Tx, report *catalog.Report, limit int64, samples int) error {
	report.Rejects = nil
	return p.eachRejects(ctx, limit, func(before int64, rejects []catalog.Reject) error {
		report.Rejects = append(report.Rejects, rejects[:min(samples-len(report.Rejects), len(rejects))]...)
		return catalog.SaveRejects(ctx, tx, report.Number, before+1, rejects)
	})
}

// Describe puts what reading found into a run's record, once the rows have been computed. The run may yet reject more.
func (p *Pipeline) Describe(r *catalog.Run) {
	for i, f := range p.Reader.Files() {
		r.Files = append(r.Files, catalog.File{
			Name: f.Name, Format: string(f.Format), Offset: f.Offset, Lines: f.Lines, Header: f.Header, Encoding: p.encoding, Messages: f.Messages,
		})
		r.Read += p.Tallies[i].Read.Load()
		r.Rejected += p.Tallies[i].Rejected.Load()
	}
	r.ReadBytes, _ = p.Reader.Progress()
	r.Filtered, r.Multiplied, r.Notes = p.Filtered.Load(), p.Multiplied.Load(), append(r.Notes, p.Notes()...)
}

// SampleRejects is eachRejects for a few.
func (p *Pipeline) SampleRejects(ctx context.Context, limit int) (sample []catalog.Reject, err error) {
	err = p.eachRejects(ctx, int64(limit), func(_ int64, rejects []catalog.Reject) error {
		sample = append(sample, rejects...)
		return nil
	})
	return sample, err
}
