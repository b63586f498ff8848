package apply

import (
	"context"

	"github.com/loader/loader/internal/load/digest"
)

// newFirstCache returns what gives a table that is being filled its cache of digests, or nil if it is to have none.
func newFirstCache(job Job) *digest.First {
	target, p := job.Target, job.Plan
	if target.Settings.DryRun || target.Policy.NeverScans || job.Staged.Key.Collation != nil {
		return nil
	}
	// Such a cache takes the run's own writes for known, and has no use where the next run reads only its scope.
	if job.Company.WritesLater || len(target.Scope) > 0 {
		return nil
	}
	options := digest.Options{
		Graph:      job.Graph,
		Table:      job.Table,
		Definition: p.Definition,
		HasIDs:     target.Owner.Facts().HasIDs,
		Test:       job.DigestTest,
	}
	var loaded []int
	for _, m := range p.Mappings {
		loaded = append(loaded, m.Column)
	}
	return digest.NewFirst(options, p.Key, loaded, job.Staged.Input.Read)
}

// updateCache is for a table that had rows, of which the run has now inserted or updated so many.
func updateCache(ctx context.Context, job Job, written int64) error {
	if job.Plan.Strategy.StartsEmpty || job.Target.Settings.DryRun {
		return nil
	}
	isDropped, err := digest.DropOutdated(ctx, job.Table, written)
	unchanged := job.Staged.Unchanged
	if err != nil || isDropped || unchanged == nil {
		return err
	}
	return unchanged.Digests.Save(ctx, job.Tx, job.Verdict.Delete && job.Plan.Retirement == nil)
}
