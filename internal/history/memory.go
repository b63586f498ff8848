package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/types"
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
	// Succeeded has the time of each named job's last run that was done.
	Succeeded map[string]time.Time `json:"succeeded,omitempty"`
}

// View is a view that the loader made.
type View struct {
	Name string `json:"name"`
	SQL  string `json:"sql"`
}

// Stamps names the three columns that the loader adds to its tables.
type Stamps struct {
	ID   string `json:"id"`
	Line string `json:"line"`
	Run  string `json:"run"`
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

func (m *Memory) save(ctx context.Context, tx sink.Tx) error {
	encoded, err := json.Marshal(m)
	if err == nil {
		_, err = sink.Named(ctx, tx, "remember table", text(tx.Name()), text(string(encoded)))
	}
	return err
}

// expire drops the undo data and rejects of the table's older runs.
func (m *Memory) expire(ctx context.Context, tx sink.Tx) error {
	runs, err := sink.Named(ctx, tx, "expiring runs", text(tx.Name()), integer(int64(cmp.Or(m.KeepRuns, defaultKeepRuns)-1)))
	for _, run := range runs {
		for _, name := range []string{"expire changes", "expire rejects", "expire run"} {
			if _, err := sink.Named(ctx, tx, name, run.Value(0)); err != nil {
				return err
			}
		}
	}
	return err
}

// AppendedBy returns the standing run that appended this content to the table, or 0.
func AppendedBy(ctx context.Context, tx sink.Tx, digest string) (int64, error) {
	rows, err := sink.Named(ctx, tx, "appended by", text(tx.Name()), text(digest))
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Value(0).Int(), nil
}

// NoteAppend records that a run appended this content to the table.
func NoteAppend(ctx context.Context, tx sink.Tx, digest string, run int64) error {
	_, err := sink.Named(ctx, tx, "add append", text(tx.Name()), text(digest), integer(run))
	return err
}

// ForgetAppends forgets all that was appended to the table.
func ForgetAppends(ctx context.Context, tx sink.Tx) error {
	_, err := sink.Named(ctx, tx, "forget appends", text(tx.Name()))
	return err
}
