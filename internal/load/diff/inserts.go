package diff

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
)

// Where every row is an insert, sorting the changes would hold the files a second time, and spill if they only just
// fit once. So only a bookmark for each change is sorted: the key of its lines, at the place of the last good one.
// As the changes are written, each is made again from those lines.

const (
	// minBookmarkRows is where a copy of the rows starts to cost more than a second look at them.
	minBookmarkRows = 1000
	// bookmarkGroupBits groups the bookmarks of 32 lines, so that the cache misses of looking them up overlap.
	bookmarkGroupBits = 5
)

// bookmarkedInserts is changes for a comparison with no stored rows. It returns nil if they are to be sorted whole.
func (c *comparison) bookmarkedInserts(ctx context.Context) (*Diff, error) {
	inLineOrder := c.job.Plan.Strategy.IDs != plan.HashedIDs
	if !inLineOrder || c.rows.Len() < minBookmarkRows || len(c.job.Checks) > 0 {
		return nil, nil
	}
	index, err := c.rows.Index(ctx, math.MaxInt32)
	if index == nil {
		return nil, err
	}

	byLine := func(dst []byte, row batcher.Row) []byte {
		return change.AppendPlace(dst, writePass, uint64(row.Order())>>bookmarkGroupBits)
	}
	bookmarks := c.rows.
		Reduce("last line wins", func() engine.Combiner {
			return &bookmarker{merger: newLineMerger(&c.job, &c.read), totals: c.totals}
		}).
		Sort("order changes", func(*batcher.Schema) engine.KeyFunc { return byLine })

	remake := func() engine.Combiner {
		task := &comparer{shared: c, merger: newLineMerger(&c.job, &c.read)}
		task.merger.reportedAlready = true
		task.merger.isKnownGood = true
		return &remaker{index: index, comparer: task}
	}
	return &Diff{Changes: bookmarks, remake: remake, totals: c.totals}, nil
}

// bookmarker counts and rejects lines as a comparer does, and makes a row whose source text is their key.
type bookmarker struct {
	merger lineMerger
	totals *totals
}

func (b *bookmarker) Combine(out *batcher.Batch, lines *engine.Group, _ batcher.Row) error {
	madeRow, err := b.merger.merge(out, lines, nil)
	if madeRow {
		out.Add(b.merger.last.Order(), lines.Key)
	}
	return err
}

func (b *bookmarker) Done() { b.totals.add(b.merger.counts) }

// remaker turns bookmarks into packed changes.
type remaker struct {
	index    *engine.Index
	comparer *comparer
}

func (r *remaker) Combine(out *batcher.Batch, bookmarks *engine.Group, _ batcher.Row) error {
	some := &batcher.Batch{Rows: bookmarks.Rows}
	return r.index.Match(some, bookmarkedKey, func(_ batcher.Row, lines *engine.Group) error {
		return r.comparer.Combine(out, lines, nil)
	})
}

// Done counts nothing, since the bookmarker has.
func (*remaker) Done() {}

// bookmarkedKey is an engine.Hasher. A group's key starts with its hash.
func bookmarkedKey(*batcher.Schema) engine.HashFunc {
	return func(dst []byte, bookmark batcher.Row) ([]byte, uint64) {
		key := bookmark.Raw()
		return append(dst, key[8:]...), binary.BigEndian.Uint64(key)
	}
}
