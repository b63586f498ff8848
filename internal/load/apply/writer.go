package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/load/views"
	"github.com/loader/loader/sink"
)

// Writer applies changes to a table, row by row. A row that the database refuses is a reject.
type Writer struct {
	job      Job
	rows     *change.Writer
	metadata *catalog.TableMetadata
	views    *views.Keeper
	rejects  stage.Rejects

	// connection makes trials take turns.
	connection sync.Mutex
}

// Refused holds the rows that were folded from several lines and that the database refused.
// An earlier line of the same key may yet be good.
type Refused struct {
	Rows *engine.Sorted
	// Duplicates counts the lines that these rows had won over.
	Duplicates int64
}

// Begin creates or alters the table as the plan says, and returns a writer for its rows.
func Begin(ctx context.Context, job Job) (*Writer, error) {
	w := newWriter(job)
	if err := forgetAppends(ctx, job); err != nil {
		return nil, err
	}
	if job.Plan.Strategy.Creates {
		return w, w.createEmpty(ctx)
	}
	return w, w.alter(ctx)
}

func newWriter(job Job) *Writer {
	p := job.Plan
	w := &Writer{
		job:      job,
		metadata: p.Metadata.Clone(),
		rows: &change.Writer{
			Table:      job.Table,
			Definition: p.Definition,
			System:     []int{p.System.Partition, p.System.Line, p.System.Run},
			Key:        p.Key.Positions,
			Cascade:    job.Target.Settings.Cascade,
			Recorder:   change.Recorder{Preview: job.Preview},
		},
	}
	w.views = newViewKeeper(job, w.metadata)
	if !job.Target.Settings.DryRun && !p.Strategy.StartsEmpty {
		w.rows.Recorder.Journal = catalog.NewJournal(job.Tx, job.Run)
	}
	return w
}

func (w *Writer) createEmpty(ctx context.Context) error {
	bulk, err := w.job.Table.Create(ctx, w.job.Plan.Definition, sink.CreateOptions{})
	if err != nil {
		return err
	}
	return bulk.Finish(ctx)
}

// alter may lock readers out until the commit, which is why it comes after the comparison and the guards.
func (w *Writer) alter(ctx context.Context) error {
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

// Write applies a diff's changes, and its deletes only if asked to. It returns the rows that deserve another try.
func (w *Writer) Write(ctx context.Context, changes *engine.Sorted, deletes bool) (Refused, error) {
	w.job.Progress.Begin("writing", changes.Len())
	again := &Refused{Rows: w.job.Graph.Collect("refused keys", w.job.Plan.Key.Keyer)}
	err := w.write(ctx, withDeletes(changes, deletes), again)
	return *again, err
}

// WriteAgain applies the changes of a second try. A row that is still refused is a reject.
func (w *Writer) WriteAgain(ctx context.Context, changes *engine.Sorted) error {
	return w.write(ctx, changes.Rows(), nil)
}

func withDeletes(changes *engine.Sorted, deletes bool) engine.Stream {
	return changes.Rows().Filter("hold back deletes", func(row batcher.Row) bool {
		return deletes || change.Packed(row).Op() != sink.Delete
	})
}

// refusals sorts out the changes that the database refuses in one pass.
type refusals struct {
	// deletes must happen, so they wait for the rest of the pass.
	deletes *change.Backlog
	// again is nil in the last pass.
	again *Refused
}

func (w *Writer) write(ctx context.Context, changes engine.Stream, again *Refused) error {
	held := &refusals{deletes: change.NewBacklog(w.job.Graph), again: again}
	if err := w.chunker(ctx, changes, held).Run(ctx); err != nil {
		return err
	}
	err := held.deletes.Clear(ctx, w.rows)
	if stuck, ok := errors.AsType[*change.StuckError](err); ok {
		return fmt.Errorf("cannot delete the rows that the file lacks: %w", stuck)
	}
	return err
}

func (w *Writer) chunker(ctx context.Context, changes engine.Stream, held *refusals) *change.Chunker {
	return change.NewChunker(changes, func(chunk []change.Change) error { return w.writeChunk(ctx, chunk, held) })
}

func (w *Writer) writeChunk(ctx context.Context, chunk []change.Change, held *refusals) error {
	if err := w.assignIDs(ctx, chunk); err != nil {
		return err
	}
	rejected := batcher.New(nil)
	defer rejected.Release()
	err := w.rows.Apply(ctx, chunk, func(c change.Change, reason string) error {
		if c.Op == sink.Delete {
			return held.deletes.Hold(c, reason)
		}
		if lines := c.Tag; lines > 1 && held.again != nil {
			held.again.Duplicates += lines - 1
			return held.again.Rows.Add(&batcher.Batch{Rows: []batcher.Row{c.Values}})
		}
		rejected.Reject(c.Values.Line(), c.Values.Raw(), reason)
		w.rejects.Add(w.job.Staged.FileOf(c.Values.Line()), 1)
		return nil
	})
	if err != nil {
		return err
	}

	if err := w.job.Graph.KeepRejects(rejected); err != nil {
		return err
	}
	w.job.Progress.Add(int64(len(chunk)))
	return w.job.CheckRejects(w.rejects)
}

// Try is a diff.Trial.
func (w *Writer) Try(ctx context.Context, c sink.Change) (string, error) {
	w.connection.Lock()
	defer w.connection.Unlock()
	if err := w.assignIDs(ctx, []change.Change{{Change: c}}); err != nil {
		return "", err
	}
	outcomes, err := w.job.Table.Write(ctx, w.job.Plan.Definition, []sink.Change{c}, sink.WriteOptions{Trial: true})
	if err != nil {
		return "", err
	}
	return outcomes[0].Refusal, nil
}

// Finish completes the undo data and the views, once all the rows are written.
func (w *Writer) Finish(ctx context.Context) (Result, error) {
	result := Result{Counts: w.rows.Counts, Rejects: w.rejects, Metadata: w.metadata}
	if w.digestsTable() {
		var err error
		if result.First, err = newTableDigest(w.job).run(ctx); err != nil {
			return Result{}, err
		}
	}
	return result, w.views.Apply(ctx, w.job.Plan.Definition, w.job.Target.Settings.Views)
}

func (w *Writer) digestsTable() bool {
	return w.job.Plan.Strategy.StartsEmpty && !w.job.Target.Settings.DryRun
}
