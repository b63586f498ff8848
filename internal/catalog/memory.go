package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// Memory is what the loader knows about a table beyond its definition.
type Memory struct {
	// Stamps is set for a table that the loader created.
	Stamps *Stamps  `json:"stamps,omitempty"`
	Key    []string `json:"key,omitempty"`
	// LastID is the highest id given out in a table with no key.
	LastID int64 `json:"last_id,omitempty"`
	// Headers maps each header that has been seen to its column.
	Headers map[string]string       `json:"headers,omitempty"`
	Columns map[string]ColumnMemory `json:"columns,omitempty"`
	// Decimal is the decimal mark that a file last settled.
	Decimal  string `json:"decimal,omitempty"`
	KeepRuns int    `json:"keep_runs,omitempty"`
	// Views are those that the table's jobs have made, in order.
	Views []View `json:"views,omitempty"`
	// Windows is set where the table is a view of distinct counts.
	Windows *Windows `json:"windows,omitempty"`
	// Succeeded has the time of each named job's last run that was done.
	Succeeded map[string]time.Time `json:"succeeded,omitempty"`
}

// Windows says what stored sketches are sketches of.
type Windows struct {
	Field     string `json:"field"`
	Time      string `json:"time"`
	Every     string `json:"every"`
	Algo      string `json:"algo"`
	Precision int    `json:"precision,omitempty"`
	// Closed is the time, in seconds since 1970, up to which a topic's windows have closed.
	Closed *int64 `json:"closed,omitempty"`
}

// View is a view that the loader made.
type View struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
}

// Stamps names the columns that the loader adds to its tables.
type Stamps struct {
	ID   string `json:"id"`
	Line string `json:"line"`
	Run  string `json:"run"`
	// Partition is set once the table has taken a topic. Line then holds a message's offset.
	Partition string `json:"partition,omitempty"`
}

// Names lists them.
func (s *Stamps) Names() []string {
	switch {
	case s == nil:
		return nil
	case s.Partition == "":
		return []string{s.ID, s.Line, s.Run}
	}
	return []string{s.ID, s.Partition, s.Line, s.Run}
}

// ColumnMemory is what is known about one column.
type ColumnMemory struct {
	Empty    bool             `json:"empty,omitempty"`    // it has had no value to take its type from
	Declared bool             `json:"declared,omitempty"` // the user chose its type
	Dates    types.DateFormat `json:"dates,omitzero"`
	Spaced   bool             `json:"spaced,omitempty"` // spaces are its thousands marks
	// Volatile is set for a column that a trigger was seen to overwrite. Undo does not count a change to it as an edit.
	Volatile bool `json:"volatile,omitempty"`
}

// Spellings is what a table's files have settled about their numbers and dates.
type Spellings struct {
	Decimal string                  `json:"decimal,omitempty"`
	Columns map[string]ColumnMemory `json:"columns,omitempty"`
}

// Spellings returns a copy of what has been settled.
func (m *Memory) Spellings() Spellings {
	s := Spellings{m.Decimal, map[string]ColumnMemory{}}
	for name, c := range m.Columns {
		if spelling := (ColumnMemory{Dates: c.Dates, Spaced: c.Spaced}); spelling != (ColumnMemory{}) {
			s.Columns[name] = spelling
		}
	}
	return s
}

// Unlearn forgets what a run settled.
func (m *Memory) Unlearn(u *Undo) {
	m.Decimal = u.Spellings.Decimal
	for name, c := range m.Columns {
		c.Dates, c.Spaced = u.Spellings.Columns[name].Dates, u.Spellings.Columns[name].Spaced
		m.Columns[name] = c
	}
	for _, name := range u.Doubtful {
		m.Columns[name] = ColumnMemory{Empty: true}
	}
}

// Reset forgets a table that no longer exists. Its views may still.
func (m *Memory) Reset() {
	*m = Memory{Headers: map[string]string{}, Columns: map[string]ColumnMemory{}, Views: m.Views, Succeeded: map[string]time.Time{}}
}

// Recall returns what is known about the table. The loader's own tables must exist.
func Recall(ctx context.Context, table sink.Snapshot) (*Memory, error) {
	rows, err := sink.Named(ctx, table, "recall table", text(table.Name()))
	if len(rows) == 0 {
		return newMemory(), err
	}
	return parseMemory(table.Name(), rows[0].Value(0).Data())
}

// Memories returns what is known about each table that has been loaded.
func Memories(ctx context.Context, q sink.Querier) (map[string]*Memory, error) {
	if version, err := sink.Version(ctx, q); version == 0 {
		return nil, err
	}
	memories := map[string]*Memory{}
	return memories, eachRow(ctx, q, "memories", nil, func(row batcher.Row) (err error) {
		name := row.Value(0).String()
		memories[name], err = parseMemory(name, row.Value(1).Data())
		return err
	})
}

func newMemory() *Memory {
	m := new(Memory)
	m.Reset()
	return m
}

func parseMemory(table string, stored []byte) (*Memory, error) {
	m := newMemory()
	if err := json.Unmarshal(stored, m); err != nil {
		return nil, fmt.Errorf("the record of table %s is damaged: %w", table, err)
	}
	return m, nil
}

// Save stores it.
func (m *Memory) Save(ctx context.Context, tx sink.Tx) error {
	encoded, err := json.Marshal(m)
	if err == nil {
		_, err = sink.Named(ctx, tx, "remember table", text(tx.Name()), text(string(encoded)))
	}
	return err
}
