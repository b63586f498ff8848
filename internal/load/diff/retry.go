package diff

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Trial writes a change and takes it back. It returns why the database refused it, or "".
// Several goroutines may call it, but none of the engine's workers.
type Trial func(c sink.Change) (reason string, err error)

// Retry compares again the keys whose folded row the database has refused. Refused holds those rows.
// This time each line is put to the trial, so that the last line that the database takes wins.
func Retry(ctx context.Context, job Job, refused *engine.Sorted, try Trial) (*Diff, error) {
	lines := job.Staged.ByKey.
		Join("find their lines", refused.Rows(), job.Plan.Key.Hasher, func() engine.Combiner { return matchedLines{} }).
		PartitionBy("partition by key", job.Staged.Key.Hasher)
	if err := lines.Wait(ctx); err != nil {
		return nil, err
	}

	job.Parts = 0 // Only the transaction's own connection sees what the run has written.
	c := newComparison(job, lines, job.Plan.Definition)
	c.deletes = false
	how, err := c.scanOrProbe(ctx)
	if err != nil {
		return nil, err
	}
	// The trials need the connection, so the stored rows are all read before the first.
	held := c.storedRows(ctx, how).PartitionBy("hold stored rows", c.storedHasher())
	changes := lines.Merge("compare", held, func() engine.Combiner {
		task := c.newComparer()
		task.folder.reportedAlready = true
		task.folder.checks = append(task.folder.checks, trialCheck{comparer: task, try: try})
		return task
	})
	return c.wait(ctx, c.inWriteOrder(changes.OffPool()))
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
