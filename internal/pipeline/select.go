package pipeline

import (
	"slices"

	"github.com/loader/loader/batcher"
)

// selection is the stage that keeps only some columns. It comes after all the others.
type selection struct{ names []string }

func (s selection) AddTo(p *Pipeline) error {
	name := Label("select", s.names...)
	use := p.Use(name, s.names)
	use.blamesFile = true
	projectionFor := PerSchema(func(schema *batcher.Schema) (Projection, error) {
		places, err := use.Places(schema)
		if err != nil {
			return Projection{}, err
		}
		return only(schema, slices.Concat(places...)), nil
	})

	p.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		projection, err := projectionFor(b.Schema)
		if err != nil {
			return nil, err
		}
		return p.Project(b, projection), nil
	})
	return nil
}
