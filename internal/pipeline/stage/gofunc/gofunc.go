// Package gofunc is the stage that lets a Go function read and change each row.
//
// The function can add a column on any row, so the columns are known only after the last one. The stage therefore
// works in two passes. The first calls the function, packs what it set into one extra value of the row, and holds
// the rows, in memory or on disk. The second finds the column for each name that was set, and writes the values
// there. Later stages see a single schema, in which nothing depends on where batches ended.
package gofunc

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/reader"
)

// Stage calls a function for each row, from several goroutines at once. An error rejects the row.
type Stage func(*Row) error

const (
	stageName = "Go function"
	// editsColumn holds a row's edits between the passes. No header should have a NUL in it.
	editsColumn = "\x00edits of a Go function"
)

// AddTo implements pipeline.Stage.
func (fn Stage) AddTo(p *pipeline.Pipeline) error {
	r := &run{fn: fn, pipe: p, use: p.Use(stageName, nil), layout: p.NewLayout()}
	r.withEdits = pipeline.PerSchema(r.addEditsColumn)
	r.output = sync.OnceValues(r.planOutput)

	p.Map(stageName, r.call)
	p.Rows = r.layout.Align(p.Rows).Sort("hold edited rows", pipeline.ByOrder).Rows().OrEmpty()
	p.Map("apply edits", r.apply)
	return nil
}

// run is one run of a Stage.
type run struct {
	fn     Stage
	pipe   *pipeline.Pipeline
	use    *pipeline.Use
	layout *pipeline.Layout
	names  nameTable
	// sawOpen is set if any input was JSON, whose keys are matched more strictly than headers are.
	sawOpen atomic.Bool

	withEdits func(*batcher.Schema) (*batcher.Schema, error)
	output    func() (output, error)
}

func (r *run) addEditsColumn(input *batcher.Schema) (*batcher.Schema, error) {
	if _, err := r.use.Places(input); err != nil {
		return nil, err
	}
	if input.Open {
		r.sawOpen.Store(true)
	}
	schema := pipeline.CloneSchema(input)
	pipeline.AddColumn(schema, editsColumn, "")
	return schema, nil
}

// call is the first pass.
func (r *run) call(b *batcher.Batch) (*batcher.Batch, error) {
	schema, err := r.withEdits(b.Schema)
	if err != nil {
		return nil, err
	}
	out := batcher.New(schema)
	out.Grow(b.Size())
	current := newRow(r.pipe, r.use, b.Schema)
	packer := editPacker{names: &r.names, ids: map[string]int{}}

	for _, row := range b.Rows {
		current.reset(row)
		problem := r.fn(current)
		if current.misuse != nil {
			return nil, current.misuse
		}
		if problem == nil {
			problem = current.checkEdits()
		}
		if problem != nil {
			r.pipe.Reject(out, row, "", problem)
			continue
		}

		packed, err := packer.pack(current.edits, row.Order())
		if err != nil {
			return nil, err
		}
		out.BeginCopy(row, len(schema.Names))
		out.Set(len(schema.Names)-1, batcher.DataValue(batcher.Bytes, packed))
		out.End()
	}
	return out, nil
}

// output says how the held rows become the stage's result.
type output struct {
	schema       *batcher.Schema
	edits        int // the position of editsColumn in the held rows
	withoutEdits pipeline.Projection
	places       []columns.Place // by the id of a name
}

// planOutput finds each name that was set among the input's columns, or adds it after them.
func (r *run) planOutput() (output, error) {
	held := r.layout.Schema()
	edits := slices.Index(held.Names, editsColumn)
	withoutEdits := pipeline.Without(held, edits)

	schema := pipeline.CloneSchema(withoutEdits.Schema)
	schema.Open = r.sawOpen.Load() // This is only for finding the names as they would be found in the input.
	names := r.names.inOrder()
	places := make([]columns.Place, len(names))
	for _, name := range names {
		places[name.id] = pipeline.ComputedColumn(schema, name.text)
	}
	schema.Open = false

	if len(schema.Names) > reader.MaxColumns {
		return output{}, errTooManyColumns
	}
	return output{schema: schema, edits: edits, withoutEdits: withoutEdits, places: places}, nil
}

// apply is the second pass.
func (r *run) apply(b *batcher.Batch) (*batcher.Batch, error) {
	plan, err := r.output()
	if err != nil {
		return nil, err
	}
	plain := plan.withoutEdits.Apply(b)
	defer plain.Release()

	out := batcher.New(plan.schema)
	out.Grow(plain.Size())
	for i, row := range plain.Rows {
		out.BeginCopy(row, len(plan.schema.Names))
		for id, v := range unpack(b.Rows[i].Value(plan.edits).Data()) {
			plan.places[id].Set(out, v)
		}
		out.End()
	}
	return out, nil
}
