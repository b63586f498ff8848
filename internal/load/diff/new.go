package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
)

// newRows is the diff with a table that does not exist. Every row is an insert, so none is packed or sorted again.
func newRows(job Job) *Diff {
	sum := &totals{compared: job.Compared}
	rows := job.Staged.ByKey.Reduce("last line wins", func() engine.Combiner {
		return &rowMaker{merger: newLineMerger(&job, new(projection)), idColumn: job.Plan.System.ID, totals: sum}
	})
	return &Diff{NewRows: rows, totals: sum}
}

// rowMaker makes a new table's rows, each with the id that its key asks for.
type rowMaker struct {
	merger   lineMerger
	idColumn int
	totals   *totals
}

func (m *rowMaker) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	merger := &m.merger
	madeRow, err := merger.merge(out, group, nil)
	if madeRow {
		merger.row[m.idColumn] = batcher.IntegerValue(rowkey.ID(group))
		out.Add(merger.last.Line(), nil, merger.row...)
	}
	return err
}

func (m *rowMaker) Done() { m.totals.add(m.merger.counts) }
