package undo

import (
	"context"
	"fmt"
	"time"

	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/history"
)

// part is the undo of a run's work on one table.
type part struct {
	run     *catalog.Run
	locked  catalog.Locked
	report  *catalog.Report
	history history.Keeper
	// restorer is nil if the run changed no row.
	restorer *restorer
}

func (p *part) note(note string) { p.report.Notes = append(p.report.Notes, note) }

// open takes back what the run did to the table's definition, and readies the writing of its rows.
func (p *part) open(ctx context.Context, graph *engine.Graph, job Job, now time.Time) error {
	p.history = history.Keeper{Locked: p.locked, Run: p.report.Run, Now: now}
	if err := p.history.Begin(ctx, false); err != nil {
		return err
	}
	if err := p.dropKey(ctx); err != nil || p.run.Changed() == 0 {
		return err
	}

	t, err := newTarget(ctx, p.locked, p.run)
	if err != nil {
		return err
	}
	report := p.report
	report.Undo = catalog.Undo{Columns: t.definition.Columns, System: p.run.Undo.System, InBlocks: true}
	p.restorer = newRestorer(graph, t, job.Cascade)
	recorder := &p.restorer.writer.Recorder
	recorder.Codec = catalog.NewCodec(&report.Undo, report.Key)
	if job.DryRun {
		recorder.Preview = &catalog.Preview{Run: report.Run, Limit: job.Samples}
	} else if p.run.Undo.First == nil || p.makesVersions() {
		recorder.Journal = catalog.NewJournal(p.locked.Tx, report.Number, report.Part)
	}
	return nil
}

// makesVersions reports whether the table's history began after the run. It has none of the run's versions to take
// back, and so records the undo as it would any other change.
func (p *part) makesVersions() bool {
	metadata := p.locked.Metadata
	return metadata.HasHistory() && metadata.HistorySince != p.run.Undo.HistorySince
}

// dropKey comes before the rows, since those that come back may repeat the key.
func (p *part) dropKey(ctx context.Context) error {
	if p.run.Undo.KeyIndex == "" {
		return nil
	}
	p.locked.Metadata.Key = nil
	p.locked.Metadata.KeyAdded = false
	p.note(fmt.Sprintf("table %s has no key again", p.run.Table))
	return p.locked.Table.DropKey(ctx, p.run.Undo.KeyIndex)
}

func (p *part) restoreLateDeletes(ctx context.Context, graph *engine.Graph) error {
	if p.restorer == nil || !p.run.Undo.DeletedLast {
		return nil
	}
	inverses, err := invertDeletes(ctx, graph, p.restorer.target)
	if err != nil {
		return err
	}
	return p.restorer.apply(ctx, inverses)
}

// restore takes back every change that restoreLateDeletes has not.
func (p *part) restore(ctx context.Context, graph *engine.Graph) error {
	if p.restorer == nil {
		return nil
	}
	inverses, err := invert(ctx, graph, p.restorer.target)
	if err != nil {
		return err
	}
	if err := p.restorer.apply(ctx, inverses); err != nil {
		return err
	}
	if p.run.Part == 0 {
		return nil
	}
	// An earlier part on this table will look for its rows as it left them.
	return p.restorer.blocked.Retry(ctx, p.restorer.writer)
}

func (p *part) finish(ctx context.Context) error {
	p.locked.Metadata.Revert(p.run)
	if p.run.Undo.RanSQL {
		p.report.NoteWhole(fmt.Sprintf("what the after-sql of run %d did has not been taken back", p.run.Number))
	}
	if p.locked.Metadata.HasHistory() && !p.makesVersions() {
		if err := p.history.TakeBack(ctx, p.run.Number); err != nil {
			return err
		}
	}
	if p.restorer == nil {
		return nil
	}
	if err := p.restorer.finish(ctx); err != nil {
		return err
	}

	report, writer := p.report, p.restorer.writer
	report.Notes = append(report.Notes, p.restorer.notes()...)
	report.Counts = writer.Counts
	report.Read = report.Inserted + report.Updated + report.Unchanged
	if preview := writer.Recorder.Preview; preview != nil {
		report.Changes = preview.Diffs
	}
	if p.makesVersions() {
		return p.history.Record(ctx)
	}
	return nil
}
