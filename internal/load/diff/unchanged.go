package diff

import (
	"context"

	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/sink"
)

// confirmUnchanged checks that the lines which were never staged are unchanged under the plan too, and counts them.
// It returns digest.ErrMisjudged if they may not be.
func (c *comparison) confirmUnchanged(ctx context.Context) error {
	p, unchanged := c.job.Plan, c.job.Staged.Unchanged
	for _, converters := range p.Converters {
		for i, m := range p.Mappings {
			if !unchanged.GuessAgreesWith(m.Field, &converters[i]) {
				return digest.ErrMisjudged
			}
		}
	}

	digests := unchanged.Digests
	var err error
	if c.changed, err = digests.Reread(ctx, c.deletes); err != nil {
		return err
	}
	c.totals.add(Counts{Unchanged: digests.Skipped(), Stored: digests.Len() - c.changed.Len()})
	return nil
}

// changedRows streams the stored rows that confirmUnchanged has not ruled out.
func (c *comparison) changedRows() engine.Stream {
	return stored.Gather(c.job.Graph, "read changed rows", func(ctx context.Context) ([]sink.Feed, error) {
		return c.changed.Feeds(ctx, c.scanOptions(), c.job.Plan.Key.At(c.read.key))
	})
}

// errRowVanished is for a row that someone has deleted since a line was found to repeat it. The run can start over
// only if it has written nothing.
func (c *comparison) errRowVanished() error {
	if c.isSecond {
		return change.ErrOvertaken
	}
	return digest.ErrMisjudged
}
