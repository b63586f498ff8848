// Package testload runs the first two phases of a load with no database, so that the later ones can be tested alone.
package testload

import (
	"strings"
	"testing"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/resolve"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stage"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/resource"
	"github.com/loader/loader/sink"
)

// Case is a file, and the table that it is loaded into.
type Case struct {
	// Text is the file, in CSV or JSON.
	Text     string
	Settings config.Target
	// Column holds declarations, as --column does.
	Column []string
	// Table is nil if there is none.
	Table *Table
	// Metadata is the table's, if it has any.
	Metadata *catalog.TableMetadata
	IsStream bool
	// Floats makes the database store decimals as floats.
	Floats bool
}

// Staged is the values that the plan phase starts from.
type Staged struct {
	Graph    *engine.Graph
	Pipeline *pipeline.Pipeline
	Target   *resolve.Target
	Result   *stage.Result
}

// Stage resolves the case and reads its file.
func (c Case) Stage(t *testing.T) (Staged, error) {
	t.Helper()
	runtime, err := resource.NewRuntime(config.Tuning{Workers: 2}, config.Remote{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(runtime.Close)
	s := Staged{Graph: runtime.NewGraph()}
	t.Cleanup(s.Graph.Close)

	spec := pipeline.Spec{Input: config.Input{Files: []string{"-"}, Column: c.Column}, Stdin: strings.NewReader(c.Text)}
	if s.Pipeline, err = pipeline.New(s.Graph, runtime, spec, pipeline.Options{Typed: true}); err != nil {
		t.Fatal(err)
	}
	job := resolve.Job{Settings: c.Settings, Rules: s.Pipeline.Rules, IsStream: c.IsStream}
	if s.Target, err = resolve.New(job, c.found()); err != nil {
		return s, err
	}
	s.Result, err = stage.Run(t.Context(), stage.Job{Pipeline: s.Pipeline, Target: s.Target, Hash: rowkey.DefaultHash})
	return s, err
}

func (c Case) found() resolve.Found {
	found := resolve.Found{Name: "t", Dialect: dialect{floats: c.Floats}, Metadata: c.Metadata}
	if found.Metadata == nil {
		found.Metadata = catalog.NewMetadata()
	}
	if c.Table != nil {
		found.Definition = &c.Table.Definition
		found.HasRows = len(c.Table.Rows) > 0
	}
	return found
}

// dialect answers the questions that a load asks before it writes. Any other panics.
type dialect struct {
	sink.Dialect
	floats bool
}

func (dialect) Traits() sink.Traits { return sink.Traits{Name: "test"} }

func (d dialect) NewColumn(name string, t batcher.Type) batcher.Column {
	column := batcher.Column{Name: name, Type: t, Database: "TestDB", StoresAsGiven: d.floats}
	if d.floats && t == batcher.TypeDecimal {
		column.Bits = 64
	}
	return column
}
