package load

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// comparison joins the files' rows with the table's, and gives the changes that would make them agree.
type comparison struct {
	*plan
	// want lists the columns that are read from the table. The rest say where things are in the rows so read.
	want             []int
	keyAt, locatorAt []int
	compared         []comparedColumn
	deletes          bool
	// retry is set for a second comparison, of keys whose last line the database refused.
	retry *retry

	mu     sync.Mutex
	totals compareCounts
}

type comparedColumn struct {
	position, at int
	kind         batcher.Type
}

type compareCounts struct{ seen, duplicates, unchanged, stored, gone int64 }

func (p *plan) newComparison() *comparison {
	c := &comparison{plan: p, deletes: p.mode == config.Sync || p.mode == config.Replace}
	at := func(position int) int {
		if !slices.Contains(c.want, position) {
			c.want = append(c.want, position)
		}
		return slices.Index(c.want, position)
	}
	for _, t := range p.targets {
		switch {
		case t.isKey || p.key == nil:
		case t.position >= len(p.stored.Columns): // a new column is NULL in every row
			c.compared = append(c.compared, comparedColumn{t.position, -1, p.table.Columns[t.position].Type})
		default:
			c.compared = append(c.compared, comparedColumn{t.position, at(t.position), p.table.Columns[t.position].Type})
		}
	}
	for _, position := range p.key {
		c.keyAt = append(c.keyAt, at(position))
	}
	for _, position := range p.table.Locator {
		c.locatorAt = append(c.locatorAt, at(position))
	}
	return c
}

// changes runs the comparison. Current is the table as it is now.
func (c *comparison) changes(ctx context.Context, rows *engine.Sorted, current *sink.Table) (*engine.Sorted, error) {
	newComparer := func() engine.Combiner { return c.newComparer() }
	stream := rows.Reduce("last line wins", newComparer)
	if (c.key != nil || c.deletes) && (!c.empty || c.retry != nil) {
		stored, err := c.storedRows(ctx, rows, current)
		if err != nil {
			return nil, err
		}
		stream = rows.Join("compare", stored, c.storedHasher(), newComparer)
	}
	changes := stream.Sort("order changes", c.writeOrder)
	if err := changes.Wait(ctx); err != nil {
		return nil, err
	}
	if c.totals.seen > rows.Len() {
		return nil, fmt.Errorf("table %s has several rows with the same %s, so that cannot be the key", c.result.Table, strings.Join(c.result.Key, ", "))
	}
	c.result.Duplicates += c.totals.duplicates
	c.result.Unchanged += c.totals.unchanged
	return changes, nil
}

func (c *comparison) storedHasher() engine.Hasher {
	if c.key != nil {
		return c.tableHasher(c.keyAt)
	}
	// With no key nothing matches: this one is longer than a line's, and spreads the rows.
	return func(*batcher.Schema) engine.HashFunc {
		return func(dst []byte, row batcher.Row) ([]byte, uint64) { return append(dst, 0), c.hash(row) }
	}
}

// writeOrder puts deletes first, since they may free a unique value. The rest go
// in line order, or in id order where no constraint can tell the difference.
func (c *comparison) writeOrder(*batcher.Schema) engine.KeyFunc {
	t := c.table
	byID := c.ours() && c.key != nil && len(t.Keys) <= 2
	return func(dst []byte, row batcher.Row) []byte {
		op, place := t.OpOf(row), uint64(row.Order())
		switch {
		case op == sink.Delete:
			dst = append(dst, 0)
			for i := range t.Locator {
				v := row.Value(t.LocatorAt(i))
				dst = ordering.AppendText(binary.BigEndian.AppendUint64(dst, v.Bits), v.Data())
			}
			return dst
		case byID && op == sink.Insert:
			place = row.Value(c.id).Bits
		case byID:
			place = row.Value(t.LocatorAt(0)).Bits
		}
		return binary.BigEndian.AppendUint64(append(dst, 1), place)
	}
}

// comparer is one task's share of a comparison.
type comparer struct {
	folder
	shared *comparison
	counts compareCounts
	right  batcher.Row
	stored []batcher.Value // the values of right
}

func (c *comparison) newComparer() *comparer {
	cmp := &comparer{folder: c.newFolder(), shared: c}
	if c.retry != nil {
		cmp.vet = cmp.trial
	}
	return cmp
}

func (c *comparer) Combine(out *batcher.Batch, left *engine.Group, right batcher.Row) error {
	if c.right = right; right != nil && !left.More {
		c.counts.stored++
	}
	if len(left.Rows) == 0 {
		if c.shared.deletes {
			c.counts.gone++
			change.Add(out, c.table, sink.Delete, 0, nil, nil, c.locate)
		}
		return nil
	}
	done, err := c.fold(out, left, right != nil)
	switch {
	case !done:
	case right != nil && c.matches(c.values):
		c.counts.unchanged++
	default:
		c.addChange(out, c.values, c.last, idOf(left))
	}
	return err
}

func (c *comparer) locate(i int) batcher.Value { return c.right.Value(c.shared.locatorAt[i]) }

// matches reports whether the stored row has all of these values.
func (c *comparer) matches(values []batcher.Value) bool {
	c.stored = c.right.AppendValues(c.stored[:0], len(c.shared.want))
	for _, column := range c.shared.compared {
		v, stored := values[column.position], batcher.Value{Kind: batcher.Null}
		if column.at >= 0 {
			stored = c.stored[column.at]
		}
		if !v.Same(stored) && v.Kind != batcher.Absent && !types.Equal(column.kind, v, stored) {
			return false
		}
	}
	return true
}

// addChange follows the change with the number of lines that were folded into it.
func (c *comparer) addChange(out *batcher.Batch, values []batcher.Value, row batcher.Row, id int64) {
	op, locate := sink.Update, c.locate
	if c.right == nil {
		if op, locate = sink.Insert, nil; c.ours() {
			values[c.id] = batcher.IntegerValue(id)
		}
	}
	change.Add(out, c.table, op, row.Line(), row.Raw(), values, locate, batcher.IntegerValue(c.lines))
	out.Rows[len(out.Rows)-1].SetOrder(row.Order())
}

func (p *plan) linesOf(change batcher.Row) int64 {
	return change.Value(p.table.LocatorAt(len(p.table.Locator))).Int()
}

func (c *comparer) Done() {
	c.shared.mu.Lock()
	defer c.shared.mu.Unlock()
	totals := &c.shared.totals
	totals.seen += c.seen
	totals.duplicates += c.duplicates
	totals.unchanged += c.counts.unchanged
	totals.stored += c.counts.stored
	totals.gone += c.counts.gone
	c.Progress.done.Add(c.seen)
}
