package load

import (
	"cmp"
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// reject sets a row aside, after reading has ended. Unkeyed says that its key could not be read.
func (r *run) reject(out *batcher.Batch, row batcher.Row, reason string, unkeyed bool) {
	out.Reject(row.Line(), row.Raw(), reason)
	if t := &r.tallies[r.pipe.FileOf(nil, row.Line())]; unkeyed {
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

// refusedRejects is how many rejects a refused run keeps: enough to see why, while its file still has them all.
const refusedRejects = 1000

func (r *run) saveFirstRejects(ctx context.Context, tx sink.Tx) error {
	return r.result.SaveRejects(ctx, tx, r.pipe, refusedRejects, r.Samples)
}

// withSampleRejects fills in the result's samples for a run that was refused or will store none, and returns ending.
func (r *run) withSampleRejects(ctx context.Context, ending error) error {
	if ending != nil && !fault.IsRefused(ending) {
		return ending
	}
	var err error
	r.result.Rejects, err = r.pipe.SampleRejects(ctx, r.Samples)
	return cmp.Or(err, ending)
}
