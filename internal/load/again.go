package load

import (
	"context"
	"errors"

	"github.com/loader/loader/internal/load/digest"
)

// loadOrStartOver is load. If that has left out a line too early, which it learns before it writes, the files are read
// once more and every line is kept.
func (r *run) loadOrStartOver(ctx context.Context, t turn) (*applied, error) {
	if err := r.history(t).Begin(ctx, r.job.History); err != nil {
		return nil, err
	}
	before := *r.report.Run
	done, err := r.load(ctx, t)
	if !errors.Is(err, digest.ErrMisjudged) {
		return done, err
	}

	before.Number = r.report.Number
	*r.report.Run = before
	r.keepsAll = true
	r.graph.Close()
	r.graph = r.job.Runtime.NewGraph()
	if err := r.buildPipeline(); err != nil {
		return nil, err
	}
	return r.load(ctx, t)
}
