package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// addMissing adds the change for a stored row that the files lack.
func (c *comparer) addMissing(out *batcher.Batch, stored batcher.Row) error {
	m := &c.merger
	clear(m.next)
	draft := change.Draft{Op: sink.Delete, Locator: m.drafter.locate(stored)}
	if c.retirer != nil {
		isNeeded, err := c.retirer.retire(m.next, stored)
		if err != nil {
			return err
		}
		if !isNeeded {
			m.counts.Stored-- // The guards weigh only the rows that are in use.
			return nil
		}
		draft.Op = sink.Update
		draft.Tag = change.RetirementTag
	}
	draft.Values = m.drafter.withStoredKey(m.next, stored)
	draft.Pack(out)

	m.counts.Missing++
	c.countCauses(stored)
	return nil
}

// countCauses counts a missing row under whatever may explain why the files lack it.
func (c *comparer) countCauses(stored batcher.Row) {
	job := &c.shared.job
	read := &c.shared.read
	counts := &c.merger.counts
	key := job.Plan.Key.At(read.key)
	if dropped := job.Staged.Dropped; dropped != nil {
		c.keyText = key.Append(c.keyText[:0], stored)
		if dropped.Has(key.Hash(c.keyText)) {
			counts.Dropped++
		}
	}
	if steady := job.Staged.Steady; steady != nil {
		if !types.Equal(key.Types[steady.Part], types.Trimmed(stored.Value(key.Positions[steady.Part])), steady.Value) {
			counts.Elsewhere++
		}
	}
}
