package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/diff"
	"github.com/loader/loader/internal/load/views"
	"github.com/loader/loader/sink"
)

// writer applies changes to a table that may have rows. A row that the database refuses is a reject.
type writer struct {
	job      Job
	rows     *change.Writer
	metadata *catalog.TableMetadata
	views    *views.Keeper
	refusals *refusals
	indexes  rebuild
	// postponed is nil if no change is to wait for other tables.
	postponed *Postponed
	// missed has the patches that were not applied, until Refused takes them.
	missed *Refused
}

func newWriter(job Job) *writer {
	p := job.Plan
	w := &writer{
		job:      job,
		metadata: p.Metadata.Clone(),
		rows: &change.Writer{
			Table:      job.Table,
			Definition: p.Definition,
			System:     []int{p.System.Partition, p.System.Line, p.System.Run},
			Key:        p.Key.Positions,
			ChecksKey:  !job.Target.Dialect.Traits().OneWriter && !p.AltersKey(),
			Scope:      job.Target.Scope.Matches(p.Definition),
			Cascade:    job.Target.Settings.Cascade,
			Recorder:   change.Recorder{Codec: p.Codec(), Preview: job.Preview},
		},
	}
	for _, touched := range p.Touched {
		w.rows.System = append(w.rows.System, touched.Column)
	}
	if guard := newScopeGuard(job); guard != nil {
		w.rows.Veto = guard.veto
	}
	w.postponed = newPostponed(w)
	w.refusals = newRefusals(w)
	w.views = newViewKeeper(job, w.metadata)
	if !job.Target.Settings.DryRun && !p.Strategy.StartsEmpty {
		w.rows.Recorder.Journal = catalog.NewJournal(job.Tx, job.Run, job.Part)
	}
	return w
}

func (w *writer) defineTable(ctx context.Context) error {
	if !w.job.Plan.Strategy.Creates {
		return w.alter(ctx)
	}
	bulk, err := w.job.Table.Create(ctx, w.job.Plan.Definition, sink.CreateOptions{})
	if err != nil {
		return err
	}
	return bulk.Finish(ctx)
}

// alter may lock readers out until the commit, which is why it comes after the comparison and the guards.
func (w *writer) alter(ctx context.Context) error {
	p := w.job.Plan
	isRetyped := func(position int) bool { return position < len(p.Stored.Columns) }
	if slices.ContainsFunc(p.Altered, isRetyped) {
		if err := w.views.Suspend(ctx); err != nil {
			return err
		}
	}
	for _, position := range p.Altered {
		column := p.Definition.Columns[position]
		if err := w.job.Table.Alter(ctx, p.Stored, column); err != nil {
			return fmt.Errorf("cannot make column %s of table %s %s: %w", column.Name, w.job.Target.Name, column.Type, err)
		}
	}
	return nil
}

// writeChanges applies a diff's changes, and its deletes only if the guard has allowed them.
func (w *writer) writeChanges(ctx context.Context, d *diff.Diff) error {
	total := d.Changes.Len() + d.Patches.Len()
	w.job.Progress.Begin("writing", total)
	if err := w.indexes.begin(ctx, w.job, total); err != nil {
		return err
	}
	// Patches go first, while their rows are as they were read.
	if d.Patches != nil {
		if err := w.patchAction(ctx, d.Patches).Run(ctx); err != nil {
			return err
		}
	}
	if err := w.writeAll(ctx, d); err != nil {
		return err
	}
	// The second try for refused rows looks keys up, and needs every constraint.
	if w.indexes.deferral != nil {
		w.job.Progress.Begin("indexing", 0)
	}
	return w.indexes.finish(ctx)
}

func (w *writer) Refused(ctx context.Context) (*Refused, error) {
	missed := w.missed
	w.missed = nil
	if missed != nil && missed.Rows.Len() > 0 {
		return missed, nil
	}
	return w.refusals.takeAgain(ctx, w)
}

func withDeletes(d *diff.Diff, deletes bool) engine.Stream {
	return d.Packed().Filter("hold back deletes", func(row batcher.Row) bool {
		return deletes || !change.Packed(row).IsForMissing()
	})
}

func (w *writer) write(ctx context.Context, changes engine.Stream) error {
	if err := w.chunker(ctx, changes).Run(ctx); err != nil {
		return err
	}
	return w.refusals.retry(ctx, w.rows)
}

func (w *writer) chunker(ctx context.Context, changes engine.Stream) *change.Chunker {
	return change.NewChunker(changes, func(chunk []change.Change) error { return w.writeChunk(ctx, chunk) })
}

// prepareChunk readies the table for a chunk, and the chunk for the table.
func (w *writer) prepareChunk(ctx context.Context, chunk []change.Change) error {
	for _, c := range chunk {
		if err := w.indexes.admit(ctx, c.Change); err != nil {
			return err
		}
	}
	return w.assignIDs(ctx, chunk)
}

func (w *writer) writeChunk(ctx context.Context, chunk []change.Change) error {
	if isTaken, err := w.postponed.takeDeletes(chunk); isTaken {
		return err
	}
	if err := w.prepareChunk(ctx, chunk); err != nil {
		return err
	}
	if err := w.rows.Apply(ctx, chunk, w.refusals.add); err != nil {
		return err
	}
	w.job.Progress.Add(int64(len(chunk)))
	return w.refusals.flush()
}

func (w *writer) Postponed() *Postponed {
	if w.postponed.HasDeletes() || w.postponed.HasRows() {
		return w.postponed
	}
	return nil
}

func (w *writer) Complete(ctx context.Context) (*catalog.TableMetadata, error) {
	return w.metadata, w.views.Apply(ctx, w.job.Plan.Definition, w.job.Target.Settings.Views)
}

func (w *writer) Finish(ctx context.Context) (Result, error) {
	if err := clearDeletes(ctx, w.refusals.deletes, w.rows); err != nil {
		return Result{}, err
	}
	if err := w.refusals.rejectOrphans(ctx); err != nil {
		return Result{}, err
	}
	result := Result{Counts: w.rows.Counts, Diverted: w.rows.Diverted, Rejects: w.refusals.counts}
	result.HasPatches = w.rows.Patched > 0
	result.Notes = w.indexes.notes
	var err error
	if result.KeyIndex, err = w.addKey(ctx); err != nil {
		return Result{}, err
	}
	if w.digestsTable() {
		if result.First, err = newTableDigest(w.job).run(ctx, result.Counts.Inserted-result.Diverted); err != nil {
			return Result{}, err
		}
	}
	return result, updateCache(ctx, w.job, result.Counts.Inserted+result.Counts.Updated+result.Counts.Retired)
}

// addKey comes after the deletes, which may have taken the rows that repeat a key. It returns the name of its index.
func (w *writer) addKey(ctx context.Context) (string, error) {
	p := w.job.Plan
	if !p.Strategy.AddsKey {
		return "", nil
	}
	name, err := w.job.Table.AddKey(ctx, p.Definition, p.Key.Positions)
	if err != nil {
		key := strings.Join(p.Intent.Key, ", ")
		return "", fmt.Errorf("cannot make %s the key of table %s: %w", key, w.job.Target.Name, err)
	}
	return name, nil
}

func (w *writer) digestsTable() bool {
	return w.job.Plan.Strategy.StartsEmpty && !w.job.Target.Settings.DryRun
}
