package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/digest"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/load/rowkey"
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
	// isSecond is set if the rows have been compared before.
	isSecond bool
	// changed is set if some lines were never staged, because the table holds them.
	changed *digest.Reread
	// patches is nil if no update is to be a patch.
	patches *patchPlan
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
		read:    project(job.Plan, job.allChecks()),
		deletes: job.Plan.Strategy.DeletesMissing,
		totals:  &totals{compared: job.Compared},
	}
}

func project(p *plan.Plan, checks []Check) projection {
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
	others := retirementColumns(p.Retirement)
	for _, check := range checks {
		others = append(others, check.Reads...)
	}
	for _, position := range others {
		if position < len(p.Stored.Columns) {
			read.include(position)
		}
	}
	return read
}

// value returns a column's value in a row that was read. It is NULL if the row is nil, or the column is new.
func (p *projection) value(stored batcher.Row, position int) batcher.Value {
	if stored != nil {
		if at := slices.Index(p.columns, position); at >= 0 {
			return stored.Value(at)
		}
	}
	return batcher.Value{Kind: batcher.Null}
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
	usesDatabase := slices.ContainsFunc(c.job.Checks, func(check Check) bool { return check.UsesDatabase })
	var changes engine.Stream
	switch {
	case how == noAccess:
		changes = c.rows.Reduce("last line wins", c.newComparer)
	case usesDatabase: // The stored rows must all be read before a check can have the connection.
		held := c.storedRows(ctx, how).PartitionBy("hold stored rows", c.storedHasher())
		changes = c.rows.Merge("compare", held, c.newComparer)
	default:
		changes = c.rows.Join("compare", c.storedRows(ctx, how), c.storedHasher(), c.newComparer)
	}
	if usesDatabase {
		changes = changes.OffPool()
	}
	d := &Diff{totals: c.totals}
	if c.patches != nil {
		changes, d.Patches = change.SetPatchesAside(c.job.Graph, changes, c.patches.options)
	}
	d.Changes = changes.Sort("order changes", writeOrder(c.job.Plan))
	return d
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
	if c.job.Staged.Key.Collation != nil {
		return rowkey.FormHasher(len(c.read.columns), key.Hash)
	}
	if c.job.Plan.Strategy.Keyed {
		return key.At(c.read.key).Hasher
	}
	// With no key, nothing may match. So stored rows get keys that are one byte longer than those of staged rows.
	return func(*batcher.Schema) engine.HashFunc {
		return func(dst []byte, row batcher.Row) ([]byte, uint64) { return append(dst, 0), key.Hash(row) }
	}
}
