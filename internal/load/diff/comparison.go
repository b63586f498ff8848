package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/sink"
)

// comparison joins some staged rows with the table's. Its tasks share it, and change nothing in it but the totals.
type comparison struct {
	job  Job
	rows *engine.Sorted
	// present is the table as it is while it is read.
	present *sink.Definition
	read    projection
	deletes bool
	totals  *totals
}

// projection is the columns that are read from the table, and where things are in the rows so read.
type projection struct {
	columns      []int
	key, locator []int
	compared     []comparedColumn
}

// comparedColumn is a column that the files give values to.
type comparedColumn struct {
	position int
	// at is its place in a row that was read, or -1 if the column is new, and so NULL in every row.
	at   int
	kind batcher.Type
}

func newComparison(job Job, rows *engine.Sorted, present *sink.Definition) *comparison {
	return &comparison{
		job:     job,
		rows:    rows,
		present: present,
		read:    project(job.Plan),
		deletes: job.Plan.Strategy.DeletesMissing,
		totals:  &totals{compared: job.Compared},
	}
}

func project(p *plan.Plan) projection {
	var read projection
	for _, m := range p.Mappings {
		if m.IsKey || !p.Strategy.Keyed {
			continue
		}
		column := comparedColumn{position: m.Column, at: -1, kind: p.Definition.Columns[m.Column].Type}
		if m.Column < len(p.Stored.Columns) {
			column.at = read.include(m.Column)
		}
		read.compared = append(read.compared, column)
	}
	for _, position := range p.Key.Positions {
		read.key = append(read.key, read.include(position))
	}
	for _, position := range p.Definition.Locator {
		read.locator = append(read.locator, read.include(position))
	}
	return read
}

// include makes sure that a column is read, and returns its place in a row.
func (p *projection) include(position int) int {
	if !slices.Contains(p.columns, position) {
		p.columns = append(p.columns, position)
	}
	return slices.Index(p.columns, position)
}

// changes builds the phase's graph.
func (c *comparison) changes(ctx context.Context, how access) *Diff {
	newComparer := func() engine.Combiner { return c.newComparer() }
	if how == noAccess {
		return c.inWriteOrder(c.rows.Reduce("last line wins", newComparer))
	}
	return c.inWriteOrder(c.rows.Join("compare", c.storedRows(ctx, how), c.storedHasher(), newComparer))
}

func (c *comparison) inWriteOrder(changes engine.Stream) *Diff {
	return &Diff{Changes: changes.Sort("order changes", writeOrder(c.job.Plan)), totals: c.totals}
}

// wait computes the changes.
func (c *comparison) wait(ctx context.Context, d *Diff) (*Diff, error) {
	if err := d.Changes.Wait(ctx); err != nil {
		return nil, err
	}
	if d.Counts().seen > c.rows.Len() {
		return nil, fmt.Errorf("table %s has several rows with the same %s, so that cannot be the key",
			c.job.Target.Name, strings.Join(c.job.Plan.Intent.Key, ", "))
	}
	return d, nil
}

func (c *comparison) storedHasher() engine.Hasher {
	key := c.job.Plan.Key
	if c.job.Plan.Strategy.Keyed {
		return key.At(c.read.key).Hasher
	}
	// With no key, nothing may match. A staged row has only a hash, so one more byte sets these rows apart.
	return func(*batcher.Schema) engine.HashFunc {
		return func(dst []byte, row batcher.Row) ([]byte, uint64) { return append(dst, 0), key.Hash(row) }
	}
}
