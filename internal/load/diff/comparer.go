package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stage"
)

// comparer is one task's share of a comparison.
type comparer struct {
	shared *comparison
	merger lineMerger
	// patcher is nil if the run makes no patches.
	patcher *patcher
	// retirer is nil if the rows that the files lack are deleted.
	retirer *retirer
	keyText []byte
}

func (c *comparison) newComparer() engine.Combiner {
	task := &comparer{shared: c, merger: newLineMerger(&c.job, &c.read)}
	task.merger.reportedAlready = c.isSecond
	if c.patches != nil {
		task.patcher = newPatcher(c.patches)
	}
	if c.job.Plan.Retirement != nil {
		task.retirer = newRetirer(c.job.Plan, &c.read, c.job.Run)
	}
	return task
}

// Combine gets the lines of a key, which may be none, and its stored row, which may be nil.
func (c *comparer) Combine(out *batcher.Batch, lines *engine.Group, stored batcher.Row) error {
	m := &c.merger
	if stored != nil && !lines.More {
		m.counts.Stored++
	}
	if len(lines.Rows) == 0 {
		if c.shared.deletes {
			return c.addMissing(out, stored)
		}
		return nil
	}

	madeRow, err := m.merge(out, lines, stored)
	if !madeRow {
		return err
	}
	if stage.IsMarker(m.last) || stored != nil && m.drafter.isUnchanged(m.row, stored) {
		m.counts.Unchanged++
		return nil
	}
	if stored == nil && m.leansOnStoredRow() {
		return c.shared.errRowVanished()
	}
	draft := m.drafter.draft(&Candidate{Line: m.last, Values: m.row, stored: stored, id: rowkey.ID(lines)})
	draft.Tag = m.lines
	if stored != nil {
		m.counts.Updates++
	}
	isPatched := stored != nil && c.patcher != nil && c.patcher.pack(out, &draft, stored, m.drafter.storedValues)
	if !isPatched {
		draft.Pack(out)
	}
	return nil
}

func (c *comparer) Done() { c.shared.totals.add(c.merger.counts) }
