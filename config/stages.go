package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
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
	if *a = (Assignment{strings.TrimSpace(name), strings.TrimSpace(value)}); a.incomplete() {
		return fmt.Errorf("%q is not of the form NAME=VALUE", text)
	}
	return nil
}

func (a *Assignment) incomplete() bool { return a.Name == "" || a.Value == "" }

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
	Type string   `koanf:"type"` // inner, the default, or left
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

func validateStages(stages []Stage) error {
	for i, s := range stages {
		if err := s.validate(); err != nil {
			return fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return nil
}

func (s Stage) validate() error {
	kinds := []bool{s.Filter != "", len(s.Map) > 0, len(s.Rename) > 0, len(s.Drop) > 0, s.PartitionBy != nil, s.Join != nil, len(s.Sort) > 0}
	first := slices.Index(kinds, true)
	switch p, j := s.PartitionBy, s.Join; {
	case first < 0 || slices.Contains(kinds[first+1:], true):
		return errors.New("a stage must have exactly one of filter, map, rename, drop, partition-by, join and sort")
	case slices.ContainsFunc(slices.Concat(s.Map, s.Rename), func(a Assignment) bool { return a.incomplete() }):
		return errors.New("each name needs a value")
	case p != nil && (len(p.Columns) == 0 || p.Count < 0 || p.Count > MaxPartitions):
		return fmt.Errorf("partition-by needs columns, and a count from 1 to %d", MaxPartitions)
	case j == nil:
		return nil
	case j.File == "" && len(j.Files) == 0 || len(j.On) == 0:
		return errors.New("a join needs a file, and the columns to match (--on)")
	case j.Type != "" && j.Type != "inner" && j.Type != "left":
		return fmt.Errorf("a join's type cannot be %q (use inner or left)", j.Type)
	case j.File == "-" || slices.Contains(j.Files, "-"):
		return errors.New("a join cannot read standard input")
	default:
		return (&Settings{Input: j.Input}).Validate()
	}
}

func validateViews(views []View) error {
	for i, v := range views {
		if aggregate := len(v.GroupBy)+len(v.Columns) > 0; v.Name == "" || aggregate == (v.SQL != "") {
			return fmt.Errorf("view %s needs a name, and either sql or group-by and columns", cmp.Or(v.Name, fmt.Sprint(i+1)))
		}
	}
	return nil
}
