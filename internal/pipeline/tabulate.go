package pipeline

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
)

// Tabulate is an action. It visits the rows, with their columns in order of first appearance,
// after prepare has seen them on a worker. With oneHeader, every batch has all the columns:
// unless they are one file's own header, that means holding the rows until the end.
func (p *Pipeline) Tabulate(ctx context.Context, stage string, oneHeader bool, prepare func(*batcher.Batch), visit func(*batcher.Batch) error) error {
	l, held := p.newLayout(), p.graph.Collect("hold rows", func(*batcher.Schema) engine.KeyFunc { return byOrder })
	waits := func(b *batcher.Batch) bool {
		return oneHeader && (b.Schema.Open || b.Schema.File != batcher.AnyFile && len(p.Tallies) > 1)
	}
	err := p.align(p.Rows, l).Map("encode", func(b *batcher.Batch) (*batcher.Batch, error) {
		if waits(b) {
			return b, held.Add(b)
		}
		prepare(b)
		return b, nil
	}).Each(ctx, stage, func(b *batcher.Batch) error {
		if waits(b) {
			return nil
		}
		return visit(b)
	})
	if err != nil {
		return err
	}
	if err := p.Check(); err != nil {
		return err
	}
	return held.Rows().OrEmpty().Map("encode", func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Schema = l.schema()
		prepare(b)
		return b, nil
	}).Each(ctx, stage, visit)
}
