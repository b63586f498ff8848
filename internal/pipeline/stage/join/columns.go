package join

import (
	"slices"
	"strconv"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/columns"
)

// addedColumn is a column of the side that the join adds to our rows.
type addedColumn struct {
	field int // its position in the side's rows
	name  string
	kind  batcher.Type
}

// nameColumns sees our batches in order. It numbers the side's columns that clash with those of our first
// record, and fails on a later clash, by when rows have gone on under the plain name.
func (j *join) nameColumns(b *batcher.Batch) (*batcher.Batch, error) {
	if _, err := j.keyIn(b.Schema); err != nil {
		return nil, err
	}
	if b.Schema == j.checked {
		return b, nil
	}
	if j.checked == nil {
		j.added = j.side.columnsBeside(firstNames(b.Schema))
		j.side.chooseConverters(j.pipe, j.added)
	}

	for _, column := range j.added {
		if isTaken(b.Schema.Names, column.name) {
			const format = "%s: later rows have a column %s of their own (rename one of the two)"
			return nil, fault.Usage(format, j.name, column.name)
		}
	}
	j.checked = b.Schema
	return b, nil
}

// firstNames returns the names that a schema's header or first record has.
func firstNames(schema *batcher.Schema) []string {
	var names []string
	for i, name := range schema.Names {
		if schema.Since[i] == schema.Since[0] {
			names = append(names, name)
		}
	}
	return names
}

func isTaken(names []string, name string) bool {
	normal := columns.Normalise(name)
	return slices.ContainsFunc(names, func(other string) bool { return columns.Normalise(other) == normal })
}

// columnsBeside returns the side's columns but for its key, with names that differ from those taken.
func (s *side) columnsBeside(taken []string) []addedColumn {
	schema := s.layout.Schema()
	var keyFields []int
	for _, name := range s.key {
		keyFields = append(keyFields, columns.Locate(schema, name)...)
	}

	var added []addedColumn
	for field, header := range schema.Names {
		if slices.Contains(keyFields, field) {
			continue
		}
		name := header
		for n := 2; isTaken(taken, name); n++ {
			name = header + "_" + strconv.Itoa(n)
		}
		taken = append(taken, name)
		added = append(added, addedColumn{field: field, name: name, kind: s.typeOf(field)})
	}
	return added
}

// typeOf returns the type that the side's format gave a field, unless the join declares another and so changes it.
func (s *side) typeOf(field int) batcher.Type {
	fields := s.layout.Fields()
	declared := s.pipe.Rules.TypeOf(fields, field)
	if declared != "" && declared != fields[field].Type {
		return ""
	}
	return fields[field].Type
}

// joinedSchema returns one of our schemas with the added columns.
func (j *join) joinedSchema(ours *batcher.Schema) *batcher.Schema {
	schema := pipeline.CloneSchema(ours)
	for _, column := range j.added {
		pipeline.AddColumn(schema, column.name, column.kind)
	}
	return schema
}
