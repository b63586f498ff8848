// Package scope keeps a run to the rows that it owns: those that have certain values in certain columns.
package scope

import (
	"context"
	"maps"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Scope has those columns and values, as the user wrote them. An empty one is the whole table.
type Scope []config.Assignment

// Recorded returns the scope that a run's record describes.
func Recorded(record catalog.Scope) Scope {
	var s Scope
	for _, name := range slices.Sorted(maps.Keys(record)) {
		s = append(s, config.Assignment{Name: name, Value: record[name]})
	}
	return s
}

// Matches returns the conditions that a table's rows must meet. Where the table lacks a column, or the column cannot
// hold its value, no row does.
func (s Scope) Matches(d *sink.Definition) []sink.Match {
	var matches []sink.Match
	for _, a := range s {
		m := sink.Match{Column: columns.Position(d.Columns, a.Name)}
		if m.Column >= 0 {
			if v, err := Convert(d.Columns[m.Column], a.Value); err == nil {
				m.Value = v
			}
		}
		matches = append(matches, m)
	}
	return matches
}

// Convert returns a scope's value as a column holds it.
func Convert(column batcher.Column, text string) (batcher.Value, error) {
	converter := types.Converter{Column: column, Declared: true}
	return converter.Convert(batcher.DataValue(batcher.Cell, []byte(text)), new([]byte))
}

// Record returns the scope as a run's record has it, which does not depend on how it was spelt.
func (s Scope) Record(d *sink.Definition) catalog.Scope {
	if len(s) == 0 {
		return nil
	}
	record := catalog.Scope{}
	for i, m := range s.Matches(d) {
		name := columns.Normalise(s[i].Name)
		value := s[i].Value
		if m.Column >= 0 {
			name = d.Columns[m.Column].Name
		}
		if !m.Value.Missing() {
			value = string(types.AppendCanonical(nil, d.Columns[m.Column].Type, m.Value))
		}
		record[name] = value
	}
	return record
}

// Of returns the part of a table that is in the scope.
func (s Scope) Of(table stored.Table) stored.Table {
	if len(s) == 0 {
		return table
	}
	return part{Table: table, scope: s}
}

// part reads only the rows of a scope. Its size is the whole table's, which is what a scan costs if no index helps.
type part struct {
	stored.Table
	scope Scope
}

func (p part) Scan(ctx context.Context, d *sink.Definition, options sink.ScanOptions) ([]sink.Feed, error) {
	options.Where = p.scope.Matches(d)
	return p.Table.Scan(ctx, d, options)
}

func (p part) Find(
	ctx context.Context, d *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	options.Where = p.scope.Matches(d)
	return p.Table.Find(ctx, d, keys, options)
}
