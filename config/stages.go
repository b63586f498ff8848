package config

import (
	"fmt"
	"strings"
)

// Stage is one step between the files and the action. Exactly one field is set.
type Stage struct {
	Filter      string       `koanf:"filter"`
	Map         []Assignment `koanf:"map"`    // a column, and the expression that computes it
	Rename      []Assignment `koanf:"rename"` // a column, and its new name
	Drop        []string     `koanf:"drop"`
	PartitionBy *Partition   `koanf:"partition-by"`
	Join        *Join        `koanf:"join"`
	Sort        []string     `koanf:"sort"` // each COLUMN[:numeric|:date][:desc]
}

// Assignment is written NAME=VALUE, or in YAML as one entry of a mapping.
type Assignment struct {
	Name  string `koanf:"name"`
	Value string `koanf:"value"`
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Assignment) UnmarshalText(text []byte) error {
	name, value, _ := strings.Cut(string(text), "=")
	if *a = (Assignment{strings.TrimSpace(name), strings.TrimSpace(value)}); a.Name == "" || a.Value == "" {
		return fmt.Errorf("%q is not of the form NAME=VALUE", text)
	}
	return nil
}

// MaxPartitions is the most that a stage can make, and the default.
const MaxPartitions = 256

// Partition brings the rows that agree in Columns together, in one of Count partitions.
type Partition struct {
	Columns []string `koanf:"columns"`
	Count   int      `koanf:"count"`
}

// Join adds the columns of another file's matching rows.
type Join struct {
	File string `koanf:"file"`
	// On lists the columns that must agree, each as NAME, or as OURS=THEIRS.
	On   []string `koanf:"on"`
	Type JoinType `koanf:"type"`
	// Input says how to read the file, and has its stages.
	Input `koanf:",squash"`
}

// View is a database view that a load keeps in place: an aggregate of its table, or any SQL.
type View struct {
	Name    string   `koanf:"name"`
	GroupBy []string `koanf:"group-by"`
	// Columns name aggregates: count, or count, sum, min, max or avg of a column, as in sum(price).
	Columns []Assignment `koanf:"columns"`
	SQL     string       `koanf:"sql"`
}
