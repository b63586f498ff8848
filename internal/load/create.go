package load

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/sink"
)

// minPartRows is how many rows repay another connection. There is one more than
// there are workers, since a connection spends part of its time waiting for the disk.
const minPartRows = 10_000

// create makes the table and fills it. Rows come in order of their ids, so its B-tree only ever grows at one end.
func (p *plan) create(ctx context.Context, byKey *engine.Sorted) error {
	if err := catalog.ForgetOffsets(ctx, p.tx); err != nil { // those of a table of this name that was dropped
		return err
	}
	p.result.Created = true
	p.Progress.begin("writing", byKey.Len())
	bulk, err := p.tx.Create(ctx, p.table, min(int(byKey.Len()/minPartRows), p.Runtime.Budget.Workers+1, maxParts))
	if err != nil {
		return err
	}
	var duplicates atomic.Int64
	digest := &change.Digest{Content: change.ContentOf(p.table.Columns, func(batcher.Column) bool { return true })}
	keys, preview := p.graph.Collect("sort keys", indexOrder), p.newPreview()

	err = byKey.
		Reduce("last line wins", func() engine.Combiner { return &creator{p.newFolder(), &duplicates} }).
		InOrder("assign ids", p.newIDAssigner()).
		Map("encode", func(b *batcher.Batch) (*batcher.Batch, error) {
			bulk.Encode(b)
			if digest.Add(b); !bulk.WantsKeys() {
				return b, nil
			}
			return b, p.collectKeys(keys, b)
		}).
		Each(ctx, "write", func(b *batcher.Batch) error {
			for i := 0; i < len(b.Rows) && preview != nil && preview.Wants(sink.Insert); i++ {
				preview.Add(catalog.Change{Op: sink.Insert, Line: b.Rows[i].Line(), New: b.Rows[i].AppendValues(nil, len(p.table.Columns))})
			}
			p.result.Inserted += int64(len(b.Rows))
			p.Progress.done.Store(p.result.Inserted + duplicates.Load())
			return bulk.Write(ctx, b)
		})
	if err != nil {
		return err
	}
	byKey.Close()
	p.result.Duplicates, p.result.Undo.First = duplicates.Load(), &catalog.FirstLoad{Digest: digest.String()}
	p.keepPreview(preview)

	p.Progress.begin("indexing", 0)
	return bulk.Finish(ctx, func(visit func(*batcher.Batch) error) error { return keys.Rows().Each(ctx, "index", visit) })
}

// creator makes a new table's rows, each with the id that it asks for.
type creator struct {
	folder
	total *atomic.Int64
}

func (c *creator) Combine(out *batcher.Batch, group *engine.Group, _ batcher.Row) error {
	done, err := c.fold(out, group, false)
	if done {
		c.values[c.id] = batcher.IntegerValue(idOf(group))
		out.Add(c.last.Line(), nil, c.values...)
	}
	return err
}

func (c *creator) Done() { c.total.Add(c.duplicates) }

var errNoFreeID = errors.New("no id is free above the hash of a key")

// newIDAssigner returns a stage that moves a row whose id is taken to the next
// free one. With no key, it numbers the rows.
func (p *plan) newIDAssigner() engine.BatchFunc {
	last := int64(-1)
	return func(b *batcher.Batch) (*batcher.Batch, error) {
		for _, row := range b.Rows {
			switch id := row.Value(p.id).Int(); {
			case p.key == nil:
				p.memory.LastID++
				row.SetInt(p.id, p.memory.LastID)
			case id > last:
				last = id
			case last == math.MaxInt64:
				return nil, errNoFreeID
			default:
				last++
				row.SetInt(p.id, last)
			}
		}
		return b, nil
	}
}

func (p *plan) collectKeys(keys *engine.Sorted, b *batcher.Batch) error {
	projected := batcher.New(nil)
	defer projected.Release()
	for _, row := range b.Rows {
		projected.AddSome(row.Value(p.id).Int(), row, p.key)
	}
	return keys.Add(projected)
}

func (p *plan) newPreview() *catalog.Preview {
	if !p.DryRun {
		return nil
	}
	return &catalog.Preview{Run: p.result.Run, Limit: p.Samples}
}

func (p *plan) keepPreview(preview *catalog.Preview) {
	if preview != nil {
		p.result.Changes = preview.Diffs
	}
}
