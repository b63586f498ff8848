package pipeline

import (
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/columns"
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
