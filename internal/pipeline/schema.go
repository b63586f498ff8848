package pipeline

import (
	"slices"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// PerSchema makes prepare run once for all the batches that share a schema, as those of a CSV file do.
// A stage that makes its output's schema this way lets the next stage do the same.
func PerSchema[T any](prepare func(*batcher.Schema) (T, error)) func(*batcher.Schema) (T, error) {
	var prepared sync.Map
	return func(schema *batcher.Schema) (T, error) {
		if schema.Open {
			return prepare(schema) // Each batch has its own schema, and keeping them would leak.
		}
		once, ok := prepared.Load(schema)
		if !ok {
			fresh := sync.OnceValues(func() (T, error) { return prepare(schema) })
			once, _ = prepared.LoadOrStore(schema, fresh)
		}
		return once.(func() (T, error))()
	}
}

// CloneSchema returns a copy that a stage may change, until it gives it to a batch.
func CloneSchema(schema *batcher.Schema) *batcher.Schema {
	out := *schema
	out.Names = slices.Clone(schema.Names)
	out.Types = slices.Clone(schema.Types)
	out.Since = slices.Clone(schema.Since)
	return &out
}

// AddColumn adds a column to the end of a schema, and returns its position. The column counts as being there
// from the schema's first line. Its type is "" if it is to be inferred.
func AddColumn(schema *batcher.Schema, name string, t batcher.Type) int {
	var since int64
	if len(schema.Since) > 0 {
		since = schema.Since[0]
	}
	position := len(schema.Names)
	schema.Names = append(schema.Names, name)
	schema.Since = append(schema.Since, since)
	setType(schema, position, t)
	return position
}

// ComputedColumn returns the place of a column that a stage is about to write, and adds the column to the schema
// if it is new. The column loses any type that the format gave it.
func ComputedColumn(schema *batcher.Schema, name string) columns.Place {
	place := columns.Locate(schema, name)
	if place == nil {
		return columns.Place{AddColumn(schema, name, "")}
	}
	for _, position := range place {
		setType(schema, position, "")
	}
	return place
}

// setType sets the type of a schema's column. Types stays nil as long as no column has had one.
func setType(schema *batcher.Schema, position int, t batcher.Type) {
	if t == "" && schema.Types == nil {
		return
	}
	for len(schema.Types) < len(schema.Names) {
		schema.Types = append(schema.Types, "")
	}
	schema.Types[position] = t
}

// Projection leaves some of a schema's columns out.
type Projection struct {
	// Schema has the columns that are left.
	Schema  *batcher.Schema
	to      []int // the new position of each value, or -1
	dropped []int
}

// Without returns the projection that leaves out the columns at these positions, and any values past the last column.
func Without(schema *batcher.Schema, dropped ...int) Projection {
	kept := &batcher.Schema{File: schema.File, Open: schema.Open}
	to := make([]int, len(schema.Names))
	for i, name := range schema.Names {
		if slices.Contains(dropped, i) {
			to[i] = -1
			continue
		}
		to[i] = AddColumn(kept, name, schema.TypeOf(i))
		kept.Since[to[i]] = schema.Since[i]
	}
	return Projection{Schema: kept, to: to, dropped: dropped}
}

// only returns the projection that keeps the columns at these positions, in this order.
func only(schema *batcher.Schema, kept []int) Projection {
	p := Projection{
		Schema: &batcher.Schema{File: schema.File, Open: schema.Open},
		to:     slices.Repeat([]int{-1}, len(schema.Names)),
	}
	for _, i := range kept {
		if p.to[i] < 0 {
			p.to[i] = AddColumn(p.Schema, schema.Names[i], schema.TypeOf(i))
			p.Schema.Since[p.to[i]] = schema.Since[i]
		}
	}
	for i, to := range p.to {
		if to < 0 {
			p.dropped = append(p.dropped, i)
		}
	}
	return p
}

// Apply returns a new batch of the projected rows.
func (p Projection) Apply(b *batcher.Batch) *batcher.Batch {
	out := batcher.New(p.Schema)
	for _, row := range b.Rows {
		out.AddMoved(row, len(p.Schema.Names), p.to)
	}
	return out
}

// Project is Apply for the user's own columns. It rejects a row that has a refusal in one which goes.
func (p *Pipeline) Project(b *batcher.Batch, projection Projection) *batcher.Batch {
	b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool {
		err := types.RefusalAt(row, projection.dropped)
		if err != nil {
			p.Reject(b, row, "", err)
		}
		return err != nil
	})
	return projection.Apply(b)
}
