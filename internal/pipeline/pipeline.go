// Package pipeline builds a job's stages on the engine: from its files to a
// stream of rows that an action can load, print or count.
//
// Batches keep their own schemas from stage to stage, with names as the files
// spelt them. A stream is always in rising Row.Order.
package pipeline

import (
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/pipeline/expr"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/reader"
)

// Pipeline is some files and their stages.
type Pipeline struct {
	Reader *reader.Reader
	Rules  *columns.Rules
	// Rows is what comes out of the last stage.
	Rows engine.Stream
	// Tallies count the rows of each file.
	Tallies []Tally
	// Filtered counts the rows that filters and inner joins dropped, and Multiplied those that joins added.
	Filtered, Multiplied atomic.Int64
	// Undecided is set if a row was dropped only because its record omits a field.
	Undecided atomic.Bool
	// MayNest is set if a stage may add nested JSON to the rows of a CSV file.
	MayNest bool

	graph    *engine.Graph
	runtime  Runtime
	strict   bool
	encoding string
	funcs    expr.Funcs
	uses     []*Use
	// typed is set while the stages that are added lead to something that reads values, and does not just print them.
	typed   bool
	remarks []func() []string
}

// Tally counts the rows of one file.
type Tally struct{ Read, Rejected atomic.Int64 }

// Options varies how the files are read.
type Options struct {
	reader.Options
	// Strict makes the first bad row an error.
	Strict bool
	// Typed says that the action gives values their types.
	Typed bool
	// Parse, if set, takes the place of Chunk.Parse.
	Parse func(reader.Chunk) (*batcher.Batch, error)
}

// New checks the input's stages and that its files exist. It reads nothing.
func New(graph *engine.Graph, runtime Runtime, spec Spec, options Options) (_ *Pipeline, err error) {
	in := spec.Input
	p := &Pipeline{graph: graph, runtime: runtime, strict: options.Strict, encoding: in.Encoding, funcs: in.Funcs, Tallies: make([]Tally, len(in.Files))}
	if p.Rules, err = columns.NewRules(in); err != nil {
		return nil, err
	}
	if err := p.read(spec, options); err != nil {
		return nil, err
	}
	for i, stage := range in.Stages {
		p.typed = options.Typed || i < len(in.Stages)-1
		if err := p.add(stage); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Pipeline) names() string {
	files := p.Reader.Files()
	if len(files) > 1 {
		return files[0].Name + " and others"
	}
	return files[0].Name
}

func (p *Pipeline) add(s config.Stage) error {
	switch {
	case s.Filter != "":
		return p.filter(s.Filter)
	case s.Join != nil:
		return p.join(s.Join)
	case s.PartitionBy != nil:
		p.partition(*s.PartitionBy)
	case len(s.Sort) > 0:
		p.sort(s.Sort)
	case len(s.Rename) > 0:
		p.rename(s.Rename)
	case len(s.Drop) > 0:
		p.Drop(s.Drop)
	}
	for _, assignment := range s.Map {
		if err := p.compute(assignment); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) tally(b *batcher.Batch, err error) (*batcher.Batch, error) {
	if err == nil {
		t := &p.Tallies[b.Schema.File]
		t.Read.Add(int64(b.Len() + b.Rejected()))
		t.Rejected.Add(int64(b.Rejected()))
		err = p.vet(b)
	}
	return b, err
}

// vet returns a batch's first reject as an error, if the pipeline is strict.
func (p *Pipeline) vet(b *batcher.Batch) error {
	if !p.strict || b.Rejected() == 0 {
		return nil
	}
	bad := b.TakeRejects().Rows[0]
	return p.ErrorAt(b.Schema, bad.Line(), errors.New(bad.Value(0).String()))
}

// ErrorAt puts a row's file and line in front of an error.
func (p *Pipeline) ErrorAt(schema *batcher.Schema, line int64, err error) error {
	file, line := p.Reader.Files()[p.FileOf(schema, line)].Locate(line)
	return fmt.Errorf("%s:%d: %w", file, line, err)
}

// FileOf returns the position of the file that a line of a batch is in. Once reading has ended, the schema may be nil.
func (p *Pipeline) FileOf(schema *batcher.Schema, line int64) int {
	if len(p.Tallies) == 1 {
		return 0
	}
	if schema != nil && schema.File != batcher.AnyFile {
		return schema.File
	}
	files := p.Reader.Files() // all have been read, or their rows could not be mixed
	return sort.Search(len(files)-1, func(i int) bool { return line <= files[i+1].Offset })
}

// Reject sets a row aside in a batch, and counts it.
func (p *Pipeline) Reject(b *batcher.Batch, row batcher.Row, stage string, err error) {
	b.Reject(row.Line(), row.Raw(), stage+": "+err.Error())
	p.Tallies[p.FileOf(b.Schema, row.Line())].Rejected.Add(1)
}

// Numbers returns the way to read a batch's cells as numbers, before the file has shown its decimal mark.
func (p *Pipeline) Numbers(schema *batcher.Schema) types.Converter {
	files := p.Reader.Files()
	if schema.File != batcher.AnyFile {
		files = files[schema.File:][:1]
	}
	unsure := slices.ContainsFunc(files, func(f *reader.File) bool { return f.Delimiter != 0 && f.Delimiter != ',' })
	return types.Converter{
		Column: batcher.Column{Type: batcher.TypeDecimal}, Declared: true,
		Spelling: types.Spelling{Mark: p.Rules.Decimal, Unsure: unsure && p.Rules.Decimal == 0},
	}
}

// Notes says what reading passed over, and what the stages doubt, once the rows have been computed.
func (p *Pipeline) Notes() (notes []string) {
	for _, f := range p.Reader.Files() {
		notes = append(notes, columns.FileNotes(f)...)
	}
	for _, use := range p.uses {
		notes = append(notes, use.doubts()...)
	}
	if err := p.checkUses(); err != nil && p.IsTopic() {
		notes = append(notes, "in one batch, "+err.Error())
	}
	for _, remark := range p.remarks {
		notes = append(notes, remark()...)
	}
	return notes
}

// Check fails if a stage named a column that no JSON record had. Call it once the rows have been computed.
func (p *Pipeline) Check() error {
	if p.IsTopic() { // a later batch may have it, so that is only a note
		return nil
	}
	return p.checkUses()
}

// CheckFirstBatch is Check for the batch of a topic that makes a table. A misspelt name would use up the messages.
func (p *Pipeline) CheckFirstBatch() error {
	if err := p.checkUses(); err != nil {
		return fmt.Errorf("%w; --force starts all the same", err)
	}
	return nil
}

// IsTopic reports whether the rows are messages.
func (p *Pipeline) IsTopic() bool { return p.Reader.Files()[0].Messages }

func (p *Pipeline) checkUses() error {
	for _, use := range p.uses {
		if err := use.check(); err != nil {
			return err
		}
	}
	return nil
}

func label(kind string, parts ...string) string { return kind + " " + strings.Join(parts, ", ") }
