package diff

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/sink"
)

// Trial writes a change and takes it back. It returns why the database refused it, or "".
// Several goroutines may call it, but none of the engine's workers.
type Trial func(c sink.Change) (reason string, err error)

// Retry compares again the keys whose folded row the database has refused. Refused holds those rows.
// This time each line is put to the trial, so that the last line that the database takes wins.
func Retry(ctx context.Context, job Job, refused *engine.Sorted, try Trial) (*Diff, error) {
	keys, hasher := refusedKeys(ctx, job, refused)
	matched := job.Staged.ByKey.Join("find their lines", keys, hasher, func() engine.Combiner { return matchedLines{} })
	lines := job.Staged.Key.Partition(ctx, matched)
	if err := lines.Wait(ctx); err != nil {
		return nil, err
	}

	job.Parts = 0 // Only the transaction's own connection sees what the run has written.
	c := newComparison(job, lines, job.Plan.Definition)
	c.deletes = false
	newComparer := func() engine.Combiner {
		task := c.newComparer()
		task.folder.reportedAlready = true
		task.folder.checks = append(task.folder.checks, trialCheck{comparer: task, try: try})
		return task
	}
	how, err := c.chooseAccess(ctx)
	if err != nil {
		return nil, err
	}
	if how == noAccess {
		return c.wait(ctx, c.inWriteOrder(lines.Reduce("last line wins", newComparer).OffPool()))
	}
	// The trials need the connection, so the stored rows are all read before the first.
	held := c.storedRows(ctx, how).PartitionBy("hold stored rows", c.storedHasher())
	return c.wait(ctx, c.inWriteOrder(lines.Merge("compare", held, newComparer).OffPool()))
}

// refusedKeys returns a row for each refused one, and the hasher under which it meets its staged lines.
func refusedKeys(ctx context.Context, job Job, refused *engine.Sorted) (engine.Stream, engine.Hasher) {
	key, collation := job.Plan.Key, job.Staged.Key.Collation
	if collation == nil {
		return refused.Rows(), key.Hasher
	}
	forms := refused.Rows().Call("collate refused keys", func(b *batcher.Batch) (*batcher.Batch, error) {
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

// trialCheck asks the database about each row that would change it.
type trialCheck struct {
	comparer *comparer
	try      Trial
}

func (t trialCheck) Refuse(row *Candidate) (string, error) {
	if row.Stored != nil && t.comparer.isUnchanged(row.Values, row.Stored) {
		return "", nil
	}
	rows := batcher.New(nil)
	defer rows.Release()
	draft := t.comparer.draft(row)
	return t.try(draft.Change(rows).Change)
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
