package pipeline

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/columns"
	"github.com/loader/loader/internal/ordering"
	"github.com/loader/loader/internal/types"
)

// layout gives the rows of all batches the same positions, which they need before they are mixed.
type layout struct {
	binder *columns.Binder
	// schema may be called once every batch has been through.
	schema func() *batcher.Schema
}

func (p *Pipeline) newLayout() layout {
	binder := columns.NewBinder(columns.Options{Files: p.Reader.Files(), Headers: map[string]string{}})
	return layout{binder, sync.OnceValue(func() *batcher.Schema {
		schema := &batcher.Schema{File: batcher.AnyFile}
		for _, f := range binder.Fields() {
			schema.Names, schema.Since = append(schema.Names, f.Header), append(schema.Since, 0)
		}
		return schema
	})}
}

// align adds the stages that put a stream's rows in a layout. Their schemas then name the fields so far.
func (p *Pipeline) align(rows engine.Stream, l layout) engine.Stream {
	var moves sync.Map // from a batch to the schema that it will have
	var last *batcher.Schema
	return rows.InOrder("name columns", func(b *batcher.Batch) (*batcher.Batch, error) {
		b, err := l.binder.Bind(b)
		if err != nil {
			return nil, err
		}
		if fields := l.binder.Fields(); last == nil || len(last.Names) < len(fields) || last.File != b.Schema.File {
			last = &batcher.Schema{File: b.Schema.File, Open: b.Schema.Open}
			for _, f := range fields {
				last.Names = append(last.Names, f.Header)
			}
		}
		moves.Store(b, last)
		return b, nil
	}).Map("arrange", func(b *batcher.Batch) (*batcher.Batch, error) {
		schema, _ := moves.LoadAndDelete(b)
		out, err := p.Arranger(l.binder)(b)
		if err == nil {
			out.Schema = schema.(*batcher.Schema)
		}
		return out, err
	})
}

// Arranger returns Binder.Arrange as a stage whose rejects are counted.
func (p *Pipeline) Arranger(binder *columns.Binder) engine.BatchFunc {
	return func(b *batcher.Batch) (*batcher.Batch, error) {
		out, err := binder.Arrange(b)
		if err != nil {
			return nil, err
		}
		p.Tallies[b.Schema.Source()].Rejected.Add(int64(out.Rejected()))
		return out, p.vet(out)
	}
}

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

// Tabulate is an action. It visits the rows, with their columns in order of first appearance,
// after prepare has seen them on a worker. With oneHeader, every batch has all the columns:
// unless they are one file's own header, that means holding the rows until the end.
func (p *Pipeline) Tabulate(ctx context.Context, stage string, oneHeader bool, prepare func(*batcher.Batch), visit func(*batcher.Batch) error) error {
	l, held := p.newLayout(), p.graph.Collect("hold rows", func(*batcher.Schema) engine.KeyFunc { return byOrder })
	waits := func(b *batcher.Batch) bool {
		return oneHeader && (b.Schema.Open || b.Schema.File != batcher.AnyFile && len(p.Tallies) > 1)
	}
	err := p.align(p.Rows, l).Map("encode", func(b *batcher.Batch) (*batcher.Batch, error) {
		if waits(b) {
			return b, held.Add(b)
		}
		prepare(b)
		return b, nil
	}).Each(ctx, stage, func(b *batcher.Batch) error {
		if waits(b) {
			return nil
		}
		return visit(b)
	})
	if err != nil {
		return err
	}
	if err := p.Check(); err != nil {
		return err
	}
	return held.Rows().OrEmpty().Map("encode", func(b *batcher.Batch) (*batcher.Batch, error) {
		b.Schema = l.schema()
		prepare(b)
		return b, nil
	}).Each(ctx, stage, visit)
}

func byOrder(dst []byte, row batcher.Row) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(row.Order()))
}

func (p *Pipeline) sort(by []string) {
	stage, keys := label("sort by", by...), ordering.NewKeys(by, false)
	p.reorder(stage, keys.Names(), func(b *batcher.Batch, places []columns.Place) engine.KeyFunc {
		keyer := keys.For(b, places, p.Rules, p.Numbers(b.Schema))
		var text []byte
		ends := make([]int, 1, len(b.Rows)+1)
		b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
			grown, err := keyer.Append(text, row)
			if err != nil {
				p.reject(b, row, stage, err)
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
