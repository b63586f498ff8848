package load

import (
	"bytes"
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/sink"
)

// storedRows probes the table for the files' keys if they are few, and otherwise scans it. A topic's batch never scans.
func (c *comparison) storedRows(ctx context.Context, rows *engine.Sorted, current *sink.Table) (stored engine.Stream, err error) {
	sure := !c.deletes && !c.mustScan.Load() && !slices.ContainsFunc(c.key, func(i int) bool { return slices.Contains(c.altered, i) }) &&
		change.CanProbe(c.tx, current, c.key)
	probe := c.pipe.IsTopic()
	if sure && !probe {
		if probe, err = change.ProbeIsFaster(ctx, c.tx, rows.Len()); err != nil {
			return stored, err
		}
	}
	switch {
	case probe && !sure && c.ours(): // an id is the same however its key is spelt
		stored = rows.Reduce("list ids", func() engine.Combiner { return idLister{} }).
			InOrder("probe", func(ids *batcher.Batch) (*batcher.Batch, error) {
				return c.tx.Find(ctx, current, current.Locator, c.want, ids.Rows, false)
			})
	case probe:
		stored = rows.Reduce("list keys", func() engine.Combiner { return &keyLister{plan: c.plan} }).
			InOrder("probe", func(keys *batcher.Batch) (*batcher.Batch, error) { return c.probe(ctx, current, keys) })
	case c.retry != nil:
		stored, err = change.Scan(ctx, c.graph, c.tx, current, c.want, sink.OwnWrites)
	default:
		stored, err = change.Scan(ctx, c.graph, c.tx, current, c.want, min(c.Runtime.Budget.Workers, c.Runtime.Budget.MaxBatches, maxParts))
	}
	if c.retry != nil { // its trials need the connection, so reading must be over first
		stored = stored.PartitionBy("hold stored rows", c.storedHasher()).Rows()
	}
	return stored, err
}

// maxParts keeps a large machine from taking all of a server's connections.
const maxParts = 8

// keyLister gives one row of converted values for each usable key.
type keyLister struct {
	*plan
	scratch []byte
}

func (k *keyLister) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	if keyless(group) || group.More {
		return nil
	}
	parts := k.layout.Load().key
	out.Begin(0, nil, len(parts))
	for i := range parts {
		k.scratch = k.scratch[:0]
		v, err := convert(&parts[i].converter, k.keyValue(group.Rows[0].Value(parts[i].field)), &k.scratch)
		if err != nil {
			return err
		}
		out.Set(i, v)
	}
	out.End()
	return nil
}

func (*keyLister) Done() {}

// idLister gives a row with the id that each usable key asks for.
type idLister struct{}

func (idLister) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	if !keyless(group) && !group.More {
		out.Add(0, nil, batcher.IntegerValue(idOf(group)))
	}
	return nil
}

func (idLister) Done() {}

// probe drops a row that only the database's collation calls equal, since a scan would not match it either.
func (c *comparison) probe(ctx context.Context, current *sink.Table, keys *batcher.Batch) (*batcher.Batch, error) {
	found, err := c.tx.Find(ctx, current, c.key, c.want, keys.Rows, false)
	if err != nil {
		return nil, err
	}
	parts := (&sink.Table{Columns: make([]batcher.Column, len(c.key))}).All()
	var asked, got []byte
	found.Rows = slices.DeleteFunc(found.Rows, func(row batcher.Row) bool {
		asked, got = c.appendKey(asked[:0], keys.Rows[row.Line()], parts), c.appendKey(got[:0], row, c.keyAt)
		return !bytes.Equal(asked, got)
	})
	return found, nil
}
