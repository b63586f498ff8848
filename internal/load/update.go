package load

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/sink"
)

// update brings a table that exists in line with the files.
func (p *plan) update(ctx context.Context, byKey *engine.Sorted) error {
	p.Progress.begin("comparing", byKey.Len())
	compared := p.newComparison()
	changes, err := compared.changes(ctx, byKey, p.stored)
	if err != nil {
		return err
	}
	if err := p.checkRejects(); err != nil {
		return err
	}
	deleting, err := p.checkDeletes(compared.totals, changes.Len())
	if err != nil {
		return err
	}

	if slices.ContainsFunc(p.altered, func(position int) bool { return position < len(p.stored.Columns) }) {
		if err := p.views.Suspend(ctx); err != nil {
			return err
		}
	}
	// On PostgreSQL this locks readers out until the commit, so it comes as late as it can.
	for _, position := range p.altered {
		if err := p.tx.Alter(ctx, p.stored, p.table.Columns[position]); err != nil {
			return fmt.Errorf("cannot make column %s of table %s %s: %w", p.table.Columns[position].Name, p.result.Table, p.table.Columns[position].Type, err)
		}
	}

	p.Progress.begin("writing", changes.Len())
	w := p.newWriter()
	stream := changes.Rows().Filter("hold back deletes", func(row batcher.Row) bool { return deleting || p.table.OpOf(row) != sink.Delete })
	again := p.newRetry()
	if err := p.write(ctx, w, stream, again); err != nil {
		return err
	}
	if err := again.run(ctx, w, byKey); err != nil {
		return err
	}
	if deleting && p.key == nil { // what the database refused was not known before
		if _, err := p.checkDeletes(compared.totals, p.result.Inserted+compared.totals.gone); err != nil {
			return err
		}
	}
	if p.keepPreview(w.Preview); p.empty && !p.DryRun {
		return p.digestTable(ctx)
	}
	return nil
}

func (p *plan) newWriter() *change.Writer {
	w := &change.Writer{
		Tx: p.tx, Table: p.table, Run: p.result.Run, Cascade: p.Cascade, Stamps: []int{p.partition, p.line, p.number}, Key: p.key,
		Preview: p.newPreview(),
	}
	if !p.DryRun && !p.empty {
		w.Journal = catalog.NewJournal(p.result.Number)
	}
	return w
}

// write applies changes. One that the database refuses is a reject, unless again wants it.
func (p *plan) write(ctx context.Context, w *change.Writer, changes engine.Stream, again *retry) error {
	blocked := change.NewBacklog(p.graph)
	err := change.EachChunk(ctx, changes, p.table, func(chunk []batcher.Row) error {
		if err := p.assignIDs(ctx, chunk); err != nil {
			return err
		}
		refused := batcher.New(nil)
		defer refused.Release()
		err := w.Apply(ctx, chunk, func(row batcher.Row, reason string) error {
			switch {
			case p.table.OpOf(row) == sink.Delete:
				return blocked.Hold(row, reason)
			case again != nil && p.linesOf(row) > 1:
				return again.add(row)
			}
			p.reject(refused, row, reason, false)
			return nil
		})
		if err == nil {
			err = p.graph.KeepRejects(refused)
		}
		if p.Progress.done.Add(int64(len(chunk))); err != nil {
			return err
		}
		return p.checkRejects()
	})
	if err == nil {
		err = blocked.Clear(ctx, w)
	}
	if stuck, ok := errors.AsType[*change.StuckError](err); ok {
		return fmt.Errorf("cannot delete the rows that the file lacks: %w", stuck)
	}
	return err
}

// assignIDs moves each new row whose id is taken to the next free one. With no key, it numbers the rows.
func (p *plan) assignIDs(ctx context.Context, chunk []batcher.Row) error {
	if !p.ours() {
		return nil
	}
	unsure := slices.DeleteFunc(slices.Clone(chunk), func(row batcher.Row) bool { return p.table.OpOf(row) != sink.Insert })
	taken := map[int64]bool{}
	for len(unsure) > 0 {
		ids := batcher.New(nil)
		for _, row := range unsure {
			id := row.Value(p.id).Int()
			if p.key == nil {
				p.memory.LastID++
				id = p.memory.LastID
			}
			for taken[id] {
				id = (id + 1) & math.MaxInt64
			}
			taken[id] = true
			row.SetInt(p.id, id)
			ids.Add(0, nil, batcher.IntegerValue(id))
		}
		found, err := p.tx.Find(ctx, p.table, p.table.Locator, p.table.Locator, ids.Rows, false)
		if err != nil {
			return err
		}
		clashing := make([]batcher.Row, len(found.Rows))
		for i, row := range found.Rows {
			clashing[i] = unsure[row.Line()]
		}
		unsure = clashing
		ids.Release()
		found.Release()
	}
	return nil
}

// digestTable sums up what a first load has left in the table, with whatever defaults and triggers added.
func (p *plan) digestTable(ctx context.Context) error {
	first := &catalog.FirstLoad{}
	for _, t := range p.targets {
		first.Loaded = append(first.Loaded, p.table.Columns[t.position].Name)
	}
	all := &change.Digest{Content: change.ContentOf(p.table.Columns, func(batcher.Column) bool { return true })}
	loaded := &change.Digest{Content: change.ContentOf(p.table.Columns, func(c batcher.Column) bool { return slices.Contains(first.Loaded, c.Name) })}
	rows, err := change.Scan(ctx, p.graph, p.tx, p.table, p.table.All(), sink.OwnWrites)
	if err != nil {
		return err
	}
	err = rows.Each(ctx, "digest", func(b *batcher.Batch) error {
		all.Add(b)
		loaded.Add(b)
		return nil
	})
	first.Digest, first.LoadedDigest, p.result.Undo.First = all.String(), loaded.String(), first
	return err
}
