package config

import (
	"cmp"
	"fmt"
	"strconv"
)

// Target says what to do to which table.
type Target struct {
	Table      string   `koanf:"table" json:",omitzero"`
	Mode       Mode     `koanf:"mode" json:",omitzero"`
	Key        []string `koanf:"key" json:",omitzero"`
	Blank      Blank    `koanf:"blank" json:",omitzero"`
	MaxRejects Limit    `koanf:"max-rejects" json:",omitzero"`
	MaxDeletes Limit    `koanf:"max-deletes" json:",omitzero"`
	Cascade    bool     `koanf:"cascade" json:",omitzero"`
	Force      bool     `koanf:"force" json:",omitzero"`
	DryRun     bool     `koanf:"dry-run" json:",omitzero"`
	KeepRuns   int      `koanf:"keep-runs" json:",omitzero"`
	IDColumn   string   `koanf:"id-column" json:",omitzero"`
	LineColumn string   `koanf:"line-column" json:",omitzero"`
	RunColumn  string   `koanf:"run-column" json:",omitzero"`
	Views      []View   `koanf:"views" json:",omitzero"`
	// RebuildIndexes builds the table's indexes after a large write, even if that blocks readers until the commit.
	RebuildIndexes bool `koanf:"rebuild-indexes" json:",omitzero"`
}

// Mode is what a run does with a table's rows.
type Mode string

// The modes.
const (
	Merge   Mode = "merge"
	Sync    Mode = "sync"
	Append  Mode = "append"
	Replace Mode = "replace"
)

// Blank is what an empty cell means.
type Blank string

// The meanings of an empty cell. BlankNull is the default.
const (
	BlankNull Blank = "null"
	BlankKeep Blank = "keep"
)

// View is a database view that a load keeps in place: an aggregate of its table, or any SQL.
type View struct {
	Name    string   `koanf:"name" json:",omitzero"`
	GroupBy []string `koanf:"group-by" json:",omitzero"`
	// Columns name aggregates: count, or count, sum, min, max or avg of a column, as in sum(price).
	Columns []Assignment `koanf:"columns" json:",omitzero"`
	SQL     string       `koanf:"sql" json:",omitzero"`
}

func validateViews(views []View) error {
	for i, v := range views {
		isAggregate := len(v.GroupBy) > 0 || len(v.Columns) > 0
		hasSQL := v.SQL != ""
		if v.Name == "" || isAggregate == hasSQL {
			name := cmp.Or(v.Name, strconv.Itoa(i+1))
			return fmt.Errorf("view %s needs a name, and either sql or group-by and columns", name)
		}
	}
	return nil
}
