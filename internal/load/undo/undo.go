// Package undo takes a run back, as a new run.
package undo

import (
	"context"
	"errors"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Job is an undo to be run.
type Job struct {
	DB      sink.DB
	Runtime pipeline.Runtime
	Number  int64 // of the run to take back
	Cascade bool
	DryRun  bool
	// Samples is how many changes of each kind a dry run shows.
	Samples int
}

type undo struct {
	Job
	result *catalog.Report
	graph  *engine.Graph
	tx     sink.Tx
	memory *catalog.Memory
	target *catalog.Run
	table  *sink.Table
	// positions says where each of the target's columns is in the table now.
	positions []int
}

// Run runs the job. There is a report however it ends.
func Run(ctx context.Context, job Job) (*catalog.Report, error) {
	report := catalog.NewReport(catalog.ModeUndo)
	report.Undoes = job.Number
	target, err := catalog.Get(ctx, job.DB, job.Number)
	if err != nil {
		return report, report.Stop(err)
	}
	report.Table, report.Key = target.Table, target.Key
	u := &undo{Job: job, result: report, graph: job.Runtime.NewGraph()}
	defer u.graph.Close()
	attempt := catalog.Attempt{DB: job.DB, Run: report.Run, DryRun: job.DryRun, Work: u.work}
	return u.result, attempt.Do(ctx)
}

func (u *undo) work(ctx context.Context, tx sink.Tx, memory *catalog.Memory) (err error) {
	u.tx, u.memory = tx, memory
	if u.target, err = catalog.Get(ctx, tx, u.Number); err != nil {
		return err
	}
	if err := u.checkTarget(ctx); err != nil {
		return err
	}
	if !u.DryRun {
		if err := u.result.TakeNumber(ctx, tx); err != nil {
			return err
		}
	}
	if memory.Unlearn(&u.target.Undo); u.target.Changed() == 0 {
		return nil
	}
	if err := u.findColumns(ctx); err != nil {
		return err
	}
	w := &change.Writer{Tx: tx, Table: u.table, Run: u.result.Run, Cascade: u.Cascade, Overwritten: u.markVolatile}
	inverses := u.graph.Collect("reverse", latestFirst)
	if u.target.Undo.First != nil {
		err = u.invertFirstLoad(ctx, inverses)
	} else {
		w.Journal = catalog.NewJournal(u.result.Number)
		err = u.invertChanges(ctx, inverses)
	}
	if err != nil {
		return err
	}
	if u.DryRun {
		w.Journal, w.Preview = nil, &catalog.Preview{Run: u.result.Run, Limit: u.Samples}
		defer func() { u.result.Changes = w.Preview.Diffs }()
	}
	return u.write(ctx, w, inverses)
}

func (u *undo) checkTarget(ctx context.Context) error {
	switch t := u.target; {
	case t.Status != catalog.Committed:
		return fault.Refused("run %d changed nothing: its status is %s", t.Number, t.Status)
	case t.Mode == catalog.ModeUndo:
		return fault.Refused("run %d is itself an undo (to redo run %d, load its files again)", t.Number, t.Undoes)
	case t.Mode == catalog.ModeDistinct:
		return fault.Refused("run %d merged events into sketches, from which nothing can be taken out", t.Number)
	case t.UndoneBy != 0:
		return fault.Refused("run %d has been undone already, by run %d", t.Number, t.UndoneBy)
	case t.Table != u.tx.Name():
		return fault.Refused("the search path now leads to table %s, and run %d was on another", u.tx.Name(), t.Number)
	case t.Expired:
		return fault.Refused("the undo data of run %d is no longer kept (see --keep-runs)", t.Number)
	}
	later, err := u.target.LastStanding(ctx, u.tx)
	if later != nil {
		return fault.Refused("run %d has changed table %s since run %d (undo it first)", later.Number, later.Table, u.target.Number)
	}
	return err
}

func (u *undo) findColumns(ctx context.Context) (err error) {
	if u.table, err = u.tx.Describe(ctx); err != nil {
		return err
	}
	if u.table == nil {
		return fault.Refused("table %s no longer exists", u.target.Table)
	}
	for _, c := range u.target.Undo.Columns {
		position := u.table.Index(c.Name)
		if position < 0 && !c.Hidden {
			return fault.Refused("table %s no longer has column %s, which it had in run %d", u.target.Table, c.Name, u.target.Number)
		}
		u.positions = append(u.positions, position)
	}
	u.result.Undo = catalog.Undo{Columns: u.table.Columns, Stamps: u.target.Undo.Stamps}
	return nil
}

func (u *undo) markVolatile(position int) {
	name := u.table.Columns[position].Name
	remembered := u.memory.Columns[name]
	remembered.Volatile = true
	u.memory.Columns[name] = remembered
}

func (u *undo) isSteady(c batcher.Column) bool { return !u.memory.Columns[c.Name].Volatile }

// contentNow is the content of a stored row, to compare with that of the target's
// columns. With strict, a value in a column added since makes it differ.
func (u *undo) contentNow(include func(batcher.Column) bool, strict bool) change.Content {
	content := change.ContentOf(u.target.Undo.Columns, include)
	for i := range content {
		content[i].Position = u.positions[content[i].Number]
	}
	for i, c := range u.table.Columns {
		if strict && !slices.Contains(u.positions, i) && !c.Hidden && !c.Generated && c.Default == "" && u.isSteady(c) {
			content = append(content, change.Part{Position: i, Number: len(u.positions) + i, Type: c.Type})
		}
	}
	return content
}

func (u *undo) locator(row batcher.Row) func(int) batcher.Value {
	return func(i int) batcher.Value { return row.Value(u.table.Locator[i]) }
}

func (u *undo) write(ctx context.Context, w *change.Writer, inverses *engine.Sorted) error {
	blocked := change.NewBacklog(u.graph)
	err := change.EachChunk(ctx, inverses.Rows(), u.table, func(chunk []batcher.Row) error { return w.Apply(ctx, chunk, blocked.Hold) })
	if err == nil {
		err = blocked.Clear(ctx, w)
	}
	if stuck, ok := errors.AsType[*change.StuckError](err); ok {
		return fault.Refused("cannot restore the rows that run %d changed: %w", u.target.Number, stuck)
	}
	u.result.Read = u.result.Inserted + u.result.Updated + u.result.Unchanged
	return err
}
