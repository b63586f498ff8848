package distinct

import (
	"context"
	"errors"

	"github.com/loader/loader/internal/catalog"
)

// Store merges the events of some files into the stored sketches, as one run. There is a report however it ends.
// A topic is stored by a Follower, which keeps its offsets.
func Store(ctx context.Context, job Job) (*catalog.Report, error) {
	report, err := storeFiles(ctx, job)
	if repeats, ok := errors.AsType[*someRepeatsError](err); ok {
		job.Files = repeats.newFiles
		report, err = storeFiles(ctx, job)
		report.Notes = append(report.Notes, repeats.note)
	}
	return report, err
}

func storeFiles(ctx context.Context, job Job) (*catalog.Report, error) {
	report := newStoreReport(job)
	p, err := newPass(job, nil)
	if err != nil {
		return report, report.Stop(err)
	}
	defer p.close()

	r := storeRun{job: job, pass: p, report: report, life: new(catalog.Attempt)}
	return report, r.attempt(ctx, r.addFiles)
}

// storeBatch is Store for a job whose input is a batch of a topic.
func storeBatch(ctx context.Context, job Job, clocks clocks) (*catalog.Report, error) {
	pruned := never
	for {
		report, err := tryBatch(ctx, job, clocks, pruned)
		if err != nil {
			clear(clocks) // They have seen messages that will come again.
		}
		tooOld, ok := errors.AsType[*prunedError](err)
		if !ok {
			return report, err
		}
		pruned = tooOld.pruned
	}
}

// tryBatch rejects the events before pruned. It fails with a prunedError if that was not enough.
func tryBatch(ctx context.Context, job Job, clocks clocks, pruned int64) (*catalog.Report, error) {
	report := newStoreReport(job)
	p, err := newPass(job, clocks)
	if err != nil {
		return report, report.Stop(err)
	}
	defer p.close()

	// The batch is read before the table is locked, so that the readers of a topic count side by side.
	p.pruned = pruned
	if err := p.read(ctx); err != nil {
		return report, report.Stop(err)
	}
	r := storeRun{job: job, pass: p, report: report, life: new(catalog.Attempt)}
	return report, r.attempt(ctx, r.addBatch)
}

func newStoreReport(job Job) *catalog.Report {
	report := catalog.NewReport(catalog.ModeDistinct)
	report.Table = job.Table
	report.Job = job.Name
	return report
}

// storeRun is a run that merges the windows of one pass into the stored ones.
type storeRun struct {
	job    Job
	pass   *pass
	report *catalog.Report
	life   *catalog.Attempt
}

// attempt does the run's work in a transaction, and records how that ends.
func (r storeRun) attempt(ctx context.Context, work func(context.Context, catalog.Locked) error) error {
	*r.life = catalog.Attempt{
		DB:    r.job.DB,
		Parts: []catalog.Part{{Run: r.report.Run, KeepRuns: r.job.KeepRuns}},
		Work:  func(ctx context.Context, tables []catalog.Locked) error { return work(ctx, tables[0]) },
		Hooks: r.job.Hooks,
	}
	return r.life.Do(ctx)
}

// addFiles is the work of a run on files. Their content is remembered, so that it is counted only once.
func (r storeRun) addFiles(ctx context.Context, target catalog.Locked) error {
	exists, err := r.checkView(ctx, target)
	if err != nil {
		return err
	}
	if !exists {
		// A view of this name that was dropped may have read some topics.
		if err := catalog.ForgetOffsets(ctx, target.Table); err != nil {
			return err
		}
		if err := r.createView(ctx, target); err != nil {
			return err
		}
	}

	r.pass.pruned = prunedIn(target.Metadata.Windows)
	if err := r.pass.read(ctx); err != nil {
		return err
	}
	r.pass.describe(r.report.Run)
	if err := r.skipRepeats(ctx, target.Table); err != nil {
		return err
	}
	if err := r.life.TakeNumber(ctx, target.Tx); err != nil {
		return err
	}
	if r.report.Status == catalog.Skipped {
		return nil
	}

	if err := r.recordFiles(ctx, target.Table); err != nil {
		return err
	}
	if err := r.save(ctx, target, never); err != nil { // A file's events are never late.
		return err
	}
	return r.prune(ctx, target)
}

// addBatch is the work of a run on a batch of a topic, which has been read already.
func (r storeRun) addBatch(ctx context.Context, target catalog.Locked) error {
	exists, err := r.checkView(ctx, target)
	if err != nil {
		return err
	}
	if !exists {
		if err := r.pass.pipe.CheckFirstBatch(); err != nil && !r.job.Force {
			return err
		}
		if err := r.createView(ctx, target); err != nil {
			return err
		}
	}

	r.pass.describe(r.report.Run)
	if err := r.life.TakeNumber(ctx, target.Tx); err != nil {
		return err
	}
	return r.save(ctx, target, closedIn(target.Metadata))
}

// save stores the run's windows and rejects. The events of windows that have closed by the given time are late.
func (r storeRun) save(ctx context.Context, target catalog.Locked, closed int64) error {
	if err := r.saveWindows(ctx, target, closed); err != nil {
		return err
	}
	r.report.Stages = catalog.StagesOf(r.pass.graph.Totals())
	r.report.SpilledBytes = r.pass.graph.Spilled()
	return r.report.SaveRejects(ctx, target.Tx, r.pass.pipe, r.report.Rejected, r.job.Samples)
}

// saveWindows merges the windows into the stored ones of the job's length, and of each coarser one.
func (r storeRun) saveWindows(ctx context.Context, target catalog.Locked, closed int64) error {
	pruned := prunedIn(target.Metadata.Windows)
	store := newWindowStore(target.Table, r.pass.settings)
	rollups := []*rollup{rollupInto(ctx, store, changed)}
	for _, coarser := range store.coarser() {
		rollups = append(rollups, rollupInto(ctx, coarser, sent))
	}

	err := r.pass.emitWindows(ctx, withSketch, func(windows []Window) error {
		for _, w := range windows {
			if w.span.start < pruned {
				return &prunedError{pruned: pruned}
			}
			if w.span.end <= closed {
				w.Late = w.Events
				noteLate(r.report.Run, w, "and were added to it")
			}
			for _, rollup := range rollups {
				if err := rollup.add(w); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	for _, rollup := range rollups {
		if err := rollup.flush(); err != nil {
			return err
		}
	}
	return nil
}

// rollupInto returns a rollup that adds its windows to a store, and leaves them in the given state.
func rollupInto(ctx context.Context, store windowStore, state sendState) *rollup {
	add := func(a *accumulator) error { return store.add(ctx, a, state) }
	return &rollup{every: store.every, kind: store.kind, done: add}
}
