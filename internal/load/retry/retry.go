// Package retry gives a second chance to a key whose lines were merged into one row, which the database then refused.
//
// Had the lines been applied one by one, an earlier one might have been taken. So they are compared again, with a check
// that puts each to the database, and the last line that passes is written.
//
// A patch that the database refused, or whose row someone else wrote first, is also compared again.
package retry

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/load/diff"
)

// Run tries the refused rows again, if there are any. It returns what to add to the first comparison's counts.
func Run(ctx context.Context, job diff.Job, written apply.Written) (diff.Counts, error) {
	var total diff.Counts
	for {
		refused, err := written.Refused(ctx)
		if refused == nil {
			return total, err
		}
		secondTry := replace
		if refused.WerePatches {
			secondTry = unpatch
		}
		correction, err := secondTry(ctx, job, refused)
		if err != nil {
			return total, err
		}
		total = total.Plus(correction)
	}
}

// unpatch writes ordinary changes in place of patches. Their lines were counted by the first comparison.
func unpatch(ctx context.Context, job diff.Job, missed *apply.Refused) (diff.Counts, error) {
	again, err := diff.CompareAgain(ctx, job, missed.Rows)
	if err != nil {
		return diff.Counts{}, err
	}
	return diff.Counts{Unchanged: again.Counts().Unchanged}, missed.Replace(ctx, again.Changes)
}

func replace(ctx context.Context, job diff.Job, refused *apply.Refused) (diff.Counts, error) {
	trial := diff.Check{
		UsesDatabase: true,
		NewJudge:     diff.Stateless(func(c *diff.Candidate) (string, error) { return try(ctx, refused, c) }),
	}
	job.Checks = []diff.Check{trial}
	again, err := diff.CompareAgain(ctx, job, refused.Rows)
	if err != nil {
		return diff.Counts{}, err
	}

	counts := again.Counts()
	correction := diff.Counts{
		Duplicates: counts.Duplicates - refused.Duplicates,
		Unchanged:  counts.Unchanged,
		Rejects:    counts.Rejects,
	}
	return correction, refused.Replace(ctx, again.Changes)
}

func try(ctx context.Context, refused *apply.Refused, c *diff.Candidate) (reason string, err error) {
	if c.IsUnchanged() {
		return "", nil
	}
	rows := batcher.New(nil)
	defer rows.Release()
	return refused.Try(ctx, c.Change(rows))
}
