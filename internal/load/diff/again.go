package diff

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
)

// CompareAgain compares the lines that have the keys of some rows with the table, after the run has written to it.
// The rows have the table's columns. A line that does not convert is not rejected a second time.
func CompareAgain(ctx context.Context, job Job, rows *engine.Sorted) (*Diff, error) {
	keys, hasher := keysOf(ctx, job, rows)
	matched := job.Staged.ByKey.Join("find their lines", keys, hasher, func() engine.Combiner { return matchedLines{} })
	lines := job.Staged.Key.Partition(ctx, matched)
	if err := lines.Wait(ctx); err != nil {
		return nil, err
	}

	job.Parts = 0 // Only the transaction's own connection sees what the run has written.
	c := newComparison(job, lines, job.Plan.Definition)
	c.deletes = false
	c.isSecond = true
	how, err := c.chooseAccess(ctx)
	if err != nil {
		return nil, err
	}
	return c.wait(ctx, c.changes(ctx, how))
}

// keysOf returns a key for each row, and the hasher under which it meets its staged lines.
func keysOf(ctx context.Context, job Job, rows *engine.Sorted) (engine.Stream, engine.Hasher) {
	key, collation := job.Plan.Key, job.Staged.Key.Collation
	if collation == nil {
		return rows.Rows(), key.Hasher
	}
	forms := rows.Rows().Call("collate refused keys", func(b *batcher.Batch) (*batcher.Batch, error) {
		keys := batcher.New(nil)
		defer keys.Release()
		for _, row := range b.Rows {
			keys.AddSome(0, row, key.Positions)
		}
		forms, err := collation.Forms(ctx, keys.Rows)
		out := batcher.New(nil)
		for _, form := range forms {
			out.Add(0, nil, form)
		}
		return out, err
	})
	// The lines that these keys find are collated in turn, and the connection can serve only one stage at a time.
	hasher := rowkey.FormHasher(0, key.Hash)
	return forms.PartitionBy("hold refused keys", hasher).Rows(), hasher
}

// matchedLines keeps the left rows that have a partner.
type matchedLines struct{}

func (matchedLines) Combine(out *batcher.Batch, left *engine.Group, right batcher.Row) error {
	if right == nil {
		return nil
	}
	for _, line := range left.Rows {
		out.Copy(line)
	}
	return nil
}

func (matchedLines) Done() {}
