// Package reshape has the stages that change which columns there are and what they are called: rename and drop.
package reshape

import (
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

type rename struct{ assignments []config.Assignment }

// RenameFromConfig returns the renaming that the settings describe, or nil.
func RenameFromConfig(settings config.Stage) pipeline.Stage {
	if len(settings.Rename) == 0 {
		return nil
	}
	return rename{assignments: settings.Rename}
}

func (r rename) AddTo(p *pipeline.Pipeline) error {
	var oldNames, parts []string
	for _, a := range r.assignments {
		oldNames = append(oldNames, a.Name)
		parts = append(parts, a.Name+" to "+a.Value)
	}
	name := pipeline.Label("rename", parts...)
	use := p.Use(name, oldNames)
	p.Renamed(r.assignments)
	schemaFor := pipeline.PerSchema(func(schema *batcher.Schema) (*batcher.Schema, error) {
		places, err := use.Places(schema)
		if err != nil {
			return nil, err
		}
		return r.renamed(name, schema, places)
	})

	p.Map(name, func(b *batcher.Batch) (*batcher.Batch, error) {
		schema, err := schemaFor(b.Schema)
		if err != nil {
			return nil, err
		}
		b.Schema = schema
		return b, nil
	})
	return nil
}

// renamed looks for clashes only after it has renamed every column, so that two columns can swap their names.
func (r rename) renamed(stage string, schema *batcher.Schema, places []columns.Place) (*batcher.Schema, error) {
	out := pipeline.CloneSchema(schema)
	for i, place := range places {
		for _, position := range place {
			out.Names[position] = r.assignments[i].Value
		}
	}
	for i, place := range places {
		newName := r.assignments[i].Value
		if place != nil && countAlike(out.Names, newName) > len(place) {
			return nil, fault.Usage("%s: there is a column %s already (drop it first)", stage, newName)
		}
	}
	return out, nil
}

// countAlike counts the names that would give a table the same column as name.
func countAlike(names []string, name string) int {
	normal := columns.Normalise(name)
	count := 0
	for _, other := range names {
		if columns.Normalise(other) == normal {
			count++
		}
	}
	return count
}

type drop struct{ names []string }

// Drop returns the stage that leaves these columns out. With no names, it adds nothing to a pipeline.
func Drop(names []string) pipeline.Stage { return drop{names: names} }

// DropFromConfig returns the drop that the settings describe, or nil.
func DropFromConfig(settings config.Stage) pipeline.Stage {
	if len(settings.Drop) == 0 {
		return nil
	}
	return Drop(settings.Drop)
}

func (d drop) AddTo(p *pipeline.Pipeline) error {
	if len(d.names) == 0 {
		return nil
	}
	name := pipeline.Label("drop", d.names...)
	use := p.Use(name, d.names)
	projectionFor := pipeline.PerSchema(func(schema *batcher.Schema) (pipeline.Projection, error) {
		places, err := use.Places(schema)
		if err != nil {
			return pipeline.Projection{}, err
		}
		return pipeline.Without(schema, slices.Concat(places...)...), nil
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
