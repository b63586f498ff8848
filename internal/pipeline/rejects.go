package pipeline

import (
	"context"
	"errors"

	"github.com/loader/loader/batcher"
)

// Reject is a bad row.
type Reject struct {
	File   string `json:"file"`
	Line   int64  `json:"line"`
	Reason string `json:"reason"`
	Raw    string `json:"raw"`
}

// Reject sets a row aside in the batch that a stage will return, and counts it. The stage must leave the row
// out of that batch's Rows. The reason is the error, after the stage's name unless that is "".
func (p *Pipeline) Reject(b *batcher.Batch, row batcher.Row, stage string, err error) {
	reason := err.Error()
	if stage != "" {
		reason = stage + ": " + reason
	}
	b.Reject(row.Line(), row.Raw(), reason)
	p.Counts.Files[p.FileOf(b.Schema, row.Line())].Rejected.Add(1)
}

// FailIfStrict returns a batch's first reject as an error, if the pipeline is strict. Map calls it, and so
// must a stage that rejects rows anywhere else.
func (p *Pipeline) FailIfStrict(b *batcher.Batch) error {
	if !p.strict || b.Rejected() == 0 {
		return nil
	}
	bad := b.TakeRejects().Rows[0]
	return p.ErrorAt(b.Schema, bad.Line(), errors.New(bad.Value(0).String()))
}

var errEnough = errors.New("enough rejects")

// EachRejects is an action, and must be the graph's last. It visits the first limit
// rejects, in line order and a batch at a time, with the number of those before.
func (p *Pipeline) EachRejects(ctx context.Context, limit int64, visit func(before int64, some []Reject) error) error {
	if min(limit, p.graph.Rejects().Len()) == 0 {
		return nil
	}

	var seen int64
	err := p.graph.Rejects().Rows().Each(ctx, "list rejects", func(b *batcher.Batch) error {
		rejects := make([]Reject, min(int64(len(b.Rows)), limit-seen))
		for i := range rejects {
			rejects[i] = p.rejectOf(b.Rows[i])
		}
		if err := visit(seen, rejects); err != nil {
			return err
		}
		seen += int64(len(rejects))
		if seen == limit {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (p *Pipeline) rejectOf(row batcher.Row) Reject {
	file, line := p.Locate(nil, row.Line())
	return Reject{File: file, Line: line, Reason: row.Value(0).String(), Raw: string(row.Raw())}
}

// SampleRejects returns the first few rejects. Like EachRejects, it must be the graph's last action.
func (p *Pipeline) SampleRejects(ctx context.Context, limit int) ([]Reject, error) {
	var sample []Reject
	err := p.EachRejects(ctx, int64(limit), func(_ int64, rejects []Reject) error {
		sample = append(sample, rejects...)
		return nil
	})
	return sample, err
}
