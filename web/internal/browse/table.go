// Package browse reads tables and views for people to look at: pages, groups, and a row's history.
package browse

import (
	"context"
	"errors"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Summary is a table or view in a list.
type Summary struct {
	Name string `json:"name"`
	View bool   `json:"view"`
	// LastRun is its latest run that committed, or 0.
	LastRun int64 `json:"last_run"`
	// Every is the length of its windows, if it holds distinct counts.
	Every string `json:"every,omitempty"`
}

func (s *Summary) describe(memory *catalog.TableMetadata) {
	if memory.Windows != nil {
		s.Every = memory.Windows.Every
	}
}

// List returns the tables and views. A database that does not exist yet has none.
func List(ctx context.Context, db sink.DB) ([]Summary, error) {
	list := []Summary{}
	err := db.Read(ctx, "", func(s sink.Snapshot) error {
		memories, err := catalog.AllMetadata(ctx, s)
		if err != nil {
			return err
		}
		relations, err := sink.Relations(ctx, s)
		for i := 0; i < len(relations) && err == nil; i++ {
			summary := Summary{Name: relations[i].Name, View: relations[i].IsView}
			if memory := memories[summary.Name]; memory != nil {
				summary.describe(memory)
				summary.LastRun, err = catalog.LastCommitted(ctx, s, summary.Name)
			}
			list = append(list, summary)
		}
		return err
	})
	if errors.Is(err, sink.ErrNoDatabase) {
		err = nil
	}
	return list, err
}

// Table is a table or view as it stood at one moment.
type Table struct {
	Summary
	Columns []Column `json:"columns"`
	Key     []string `json:"key"`

	db      sink.Snapshot
	stored  *sink.Definition
	stamps  *catalog.SystemColumns // nil unless the loader made it
	key     []int
	visible []int
}

// Column is a column of a Table.
type Column struct {
	Name string       `json:"name"`
	Type batcher.Type `json:"type"`
	// Own marks those that the loader adds.
	Own bool `json:"own,omitempty"`
}

// Open lends use the table or view of this name.
func Open(ctx context.Context, db sink.DB, name string, use func(*Table) error) error {
	return db.Read(ctx, name, func(s sink.Snapshot) (err error) {
		t := &Table{Summary: Summary{Name: name}, db: s}
		if t.stored, err = s.Describe(ctx); err != nil {
			return err
		}
		if t.stored == nil { // it was dropped a moment ago
			return sink.ErrNoTable
		}
		if err := t.recall(ctx); err != nil {
			return err
		}
		t.View, t.Key = t.stored.Locator == nil, t.stored.Names(t.key)
		for i, c := range t.stored.Columns {
			if !c.Hidden {
				own := slices.Contains(t.stamps.Names(), c.Name)
				t.Columns, t.visible = append(t.Columns, Column{c.Name, c.Type, own}), append(t.visible, i)
			}
		}
		return use(t)
	})
}

// recall takes for the key the unique one that the latest run used, or else the first that is not the loader's id.
func (t *Table) recall(ctx context.Context) error {
	var used []string
	version, err := sink.Version(ctx, t.db)
	if version > 0 {
		t.LastRun, err = catalog.LastCommitted(ctx, t.db, t.Name)
	}
	if t.LastRun > 0 {
		used, err = t.recallRun(ctx)
	}
	for _, key := range t.stored.Keys {
		names := t.stored.Names(key)
		if slices.Equal(names, used) || t.key == nil && (t.stamps == nil || names[0] != t.stamps.ID) {
			t.key = key
		}
	}
	return err
}

func (t *Table) recallRun(ctx context.Context) (key []string, err error) {
	memory, err := catalog.ReadMetadata(ctx, t.db)
	if err != nil {
		return nil, err
	}
	t.describe(memory)
	if s := memory.System; s != nil && min(t.stored.Index(s.ID), t.stored.Index(s.Line), t.stored.Index(s.Run)) >= 0 {
		t.stamps = s
		return memory.Key, nil
	}
	run, err := catalog.Get(ctx, t.db, t.LastRun)
	if err != nil {
		return nil, err
	}
	return run.Key, nil
}

func (t *Table) column(name string) (int, error) {
	position := t.stored.Index(name)
	if position < 0 {
		return 0, fault.Usage("%s has no column %q", t.Name, name)
	}
	return position, nil
}

// cells spells a row that has all the stored columns. Numbers are text too, so that no JSON parser rounds them.
func (t *Table) cells(row batcher.Row) []*string {
	cells := make([]*string, len(t.visible))
	for i, position := range t.visible {
		cells[i] = catalog.Shown(t.stored.Columns[position], row.Value(position))
	}
	return cells
}
