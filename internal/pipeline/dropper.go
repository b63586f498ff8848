package pipeline

import (
	"maps"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/schema/columns"
)

// Dropper is a stage that drops rows, as a filter or an inner join does. A sync deletes their stored rows, and so wants
// to know their keys, although later stages may rename or compute the key's columns.
type Dropper struct {
	pipe *Pipeline
	// origins maps the normalised name of each column that a later stage has renamed or computed to its name at this
	// one. That is "" if it has no value yet.
	origins map[string]string
}

// DropWatcher is told of the rows that one task drops.
type DropWatcher interface {
	Add(row batcher.Row)
	Done()
}

// NewDropper is for the stage that is being added.
func (p *Pipeline) NewDropper() *Dropper {
	d := &Dropper{pipe: p, origins: map[string]string{}}
	p.droppers = append(p.droppers, d)
	return d
}

// Renamed says that the stage which is being added renames these columns, all at once.
func (p *Pipeline) Renamed(assignments []config.Assignment) {
	for _, d := range p.droppers {
		renamed := maps.Clone(d.origins)
		for _, a := range assignments {
			renamed[columns.Normalise(a.Value)] = d.origin(a.Name)
		}
		d.origins = renamed
	}
}

// Computed says that the stage which is being added computes a column.
func (p *Pipeline) Computed(name string) {
	for _, d := range p.droppers {
		d.origins[columns.Normalise(name)] = ""
	}
}

func (d *Dropper) origin(name string) string {
	if origin, isKnown := d.origins[columns.Normalise(name)]; isKnown {
		return origin
	}
	return name
}

// Locate returns where this stage's rows hold the column that has a name after the last stage, or nil if they do not.
func (d *Dropper) Locate(schema *batcher.Schema, name string) columns.Place {
	origin := d.origin(name)
	if origin == "" {
		return nil
	}
	return columns.LocateAlike(schema, origin)
}

// Watch returns the watcher for one task's rows.
func (d *Dropper) Watch(schema *batcher.Schema) DropWatcher {
	if d.pipe.WatchDrops == nil {
		return unwatched{}
	}
	return d.pipe.WatchDrops(d, schema)
}

type unwatched struct{}

func (unwatched) Add(batcher.Row) {}

func (unwatched) Done() {}
