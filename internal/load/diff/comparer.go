package diff

import (
	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// comparer is one task's share of a comparison.
type comparer struct {
	shared *comparison
	folder folder

	storedValues []batcher.Value
	locator      []batcher.Value
}

func (c *comparison) newComparer() *comparer {
	return &comparer{shared: c, folder: newFolder(&c.job)}
}

// Combine gets the lines of a key, which may be none, and its stored row, which may be nil.
func (c *comparer) Combine(out *batcher.Batch, lines *engine.Group, stored batcher.Row) error {
	f := &c.folder
	if stored != nil && !lines.More {
		f.counts.Stored++
	}
	if len(lines.Rows) == 0 {
		if c.shared.deletes {
			f.counts.Missing++
			deletion := change.Draft{Op: sink.Delete, Locator: c.locate(stored)}
			deletion.Pack(out)
		}
		return nil
	}

	madeRow, err := f.fold(out, lines, stored)
	if !madeRow {
		return err
	}
	if stored != nil && c.isUnchanged(f.row, stored) {
		f.counts.Unchanged++
		return nil
	}
	draft := c.draft(&Candidate{Line: f.last, Values: f.row, Stored: stored, ID: rowkey.ID(lines)})
	draft.Tag = f.lines
	draft.Pack(out)
	return nil
}

func (c *comparer) Done() { c.shared.totals.add(c.folder.counts) }

// isUnchanged reports whether a stored row has all of these values.
func (c *comparer) isUnchanged(values []batcher.Value, stored batcher.Row) bool {
	read := &c.shared.read
	c.storedValues = stored.AppendValues(c.storedValues[:0], len(read.columns))
	for _, column := range read.compared {
		v := values[column.position]
		was := batcher.Value{Kind: batcher.Null}
		if column.at >= 0 {
			was = c.storedValues[column.at]
		}
		if !v.Same(was) && v.Kind != batcher.Absent && !types.Equal(column.kind, v, was) {
			return false
		}
	}
	return true
}

// draft returns the insert or update that stores a row. It is valid until the next.
func (c *comparer) draft(row *Candidate) change.Draft {
	d := change.Draft{
		Op:     sink.Insert,
		Values: row.Values,
		Line:   row.Line.Line(),
		Order:  row.Line.Order(),
		Raw:    row.Line.Raw(),
	}
	if row.Stored != nil {
		d.Op = sink.Update
		d.Locator = c.locate(row.Stored)
	} else if id := c.shared.job.Plan.System.ID; id >= 0 {
		d.Values[id] = batcher.IntegerValue(row.ID)
	}
	return d
}

func (c *comparer) locate(stored batcher.Row) []batcher.Value {
	c.locator = c.locator[:0]
	for _, at := range c.shared.read.locator {
		c.locator = append(c.locator, stored.Value(at))
	}
	return c.locator
}
