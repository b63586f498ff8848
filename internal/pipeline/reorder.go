package pipeline

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// renumber adds a stage that makes the stream's order that of its rows. If schema is set, batches get it.
func renumber(rows engine.Stream, schema func() *batcher.Schema) engine.Stream {
	var order int64
	return rows.InOrder("number rows", func(b *batcher.Batch) (*batcher.Batch, error) {
		for _, row := range b.Rows {
			order++
			row.SetOrder(order)
		}
		if schema != nil {
			b.Schema = schema()
		}
		return b, nil
	})
}

// reorder adds a sort whose keys come from these columns. Prepare may reject rows before it.
func (p *Pipeline) reorder(stage string, names []string, prepare func(*batcher.Batch, []columns.Place) engine.KeyFunc) {
	l, placesIn := p.newLayout(), PerSchema(p.Use(stage, names).Places)
	sorted := p.align(p.Rows, l).SortBatches(stage, func(b *batcher.Batch) (engine.KeyFunc, error) {
		places, err := placesIn(b.Schema)
		if err != nil {
			return nil, err
		}
		key := prepare(b, places)
		return key, p.vet(b)
	})
	p.Rows = renumber(sorted.Rows().OrEmpty(), l.schema)
}

func byOrder(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(row.Order()))
}

func (p *Pipeline) sort(by []string) {
	stage, keys := label("sort by", by...), ordering.NewKeys(by, false)
	p.remarks = append(p.remarks, keys.Doubts)
	p.reorder(stage, keys.Names(), func(b *batcher.Batch, places []columns.Place) engine.KeyFunc {
		keys.Watch(b, places, p.Rules)
		keyer := keys.For(b, places, p.Rules, p.Numbers(b.Schema))
		var text []byte
		ends := make([]int, 1, len(b.Rows)+1)
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
			grown, err := keyer.Append(text, row)
			if err != nil {
				p.Reject(b, row, stage, err)
				return true
			}
			text, ends = grown, append(ends, len(grown))
			return false
		})
		return func(dst []byte, _ batcher.Row) []byte {
			dst, ends = append(dst, text[ends[0]:ends[1]]...), ends[1:]
			return dst
		}
	})
}

func (p *Pipeline) partition(by config.Partition) {
	count := uint64(cmp.Or(by.Count, config.MaxPartitions))
	p.reorder(label("partition by", by.Columns...), by.Columns, func(_ *batcher.Batch, places []columns.Place) engine.KeyFunc {
		return func(dst []byte, row batcher.Row) []byte {
			key, _ := p.appendKey(append(dst, 0), row, places)
			key[len(dst)] = byte(xxh3.Hash(key[len(dst)+1:]) % count * config.MaxPartitions / count)
			return key
		}
	})
}

// appendKey appends some columns' text, without the spaces around it, and reports whether all have some.
func (p *Pipeline) appendKey(dst []byte, row batcher.Row, places []columns.Place) (_ []byte, whole bool) {
	whole = true
	for _, place := range places {
		start := len(dst)
		if v := types.Trimmed(place.Value(row)); p.Rules.HasValue(v) {
			dst = v.AppendText(dst)
		}
		whole = whole && len(dst) > start
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
	}
	return dst, whole
}
