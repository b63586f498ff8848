package load

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/apply"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// refusedRejects is how many rejects a refused run keeps: enough to see why, while its file still has them all.
const refusedRejects = 1000

// loadAndMeasure is load, with the parts of the report that are wanted however it ends.
func (r *run) loadAndMeasure(ctx context.Context, locked catalog.Locked) (*catalog.TableMetadata, error) {
	metadata, err := r.loadOrStartOver(ctx, locked)
	if fault.IsRefused(err) {
		if sampleErr := r.sampleRejects(ctx); sampleErr != nil {
			err = sampleErr
		}
	}
	r.report.Stages = catalog.StagesOf(r.graph.Totals())
	r.report.SpilledBytes = r.graph.Spilled()
	return metadata, err
}

// record completes the report, and stores what goes with it.
func (r *run) record(ctx context.Context, d decisions, done *outcome) error {
	report := r.report
	report.Add(done.written.Counts)
	report.Add(catalog.Counts{Duplicates: done.compared.Duplicates, Unchanged: done.compared.Unchanged})
	if err := checkAccounts(report.Run); err != nil {
		return err
	}

	report.Undo.First = done.written.First
	report.Undo.HasDigests = done.written.HasPatches
	report.Undo.Diverted = done.written.Diverted
	report.Changes = done.samples
	r.note(d.plan.NotesIfDone...)
	r.note(done.written.Notes...)
	if diverted := done.written.Diverted; diverted > 0 {
		r.note(fmt.Sprintf("a trigger stored %s outside table %s, where undo cannot follow and a reload would add more",
			english.Plural(int(diverted), "inserted row", ""), report.Table))
	}
	if d.target.Policy.Advises {
		r.note(advise(report.Run, d)...)
	}
	rejects := d.staged.Rejects().Plus(done.rejects())
	if err := apply.RecordAppends(ctx, r.applyJob(d), rejects); err != nil {
		return err
	}
	if r.job.DryRun {
		return r.sampleRejects(ctx)
	}
	return report.SaveRejects(ctx, d.locked.Tx, r.pipe, report.Rejected, r.job.Samples)
}

// checkAccounts keeps a run that has lost track of a row from committing.
func checkAccounts(r *catalog.Run) error {
	accounted := r.Inserted + r.Updated + r.Unchanged + r.Duplicates + r.Filtered + r.Rejected
	if accounted != r.Read+r.Multiplied {
		return fmt.Errorf("internal error: read %d rows but accounted for %d", r.Read, accounted)
	}
	return nil
}

// sampleRejects fills in the report's samples, for a run that stores none in its own transaction.
func (r *run) sampleRejects(ctx context.Context) error {
	var err error
	r.report.Rejects, err = r.pipe.SampleRejects(ctx, r.job.Samples)
	return err
}

func (r *run) saveFirstRejects(ctx context.Context, tx sink.Tx) error {
	return r.report.SaveRejects(ctx, tx, r.pipe, refusedRejects, r.job.Samples)
}
