package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const (
	minMemory = 64 << 10
	// LargestRecord is the most that --max-record can be. A row addresses 1 GiB, and may hold a record twice.
	LargestRecord = 256 << 20
)

// Validate checks what can be checked without a file or a database.
func (s *Settings) Validate() error {
	problems := []error{
		oneOf("mode", s.Mode, Merge, Sync, Append, Replace),
		oneOf("format", s.Format, CSV, JSONL, JSON, Lines),
		validateStages(s.Stages),
		validateViews(s.Views),
		s.validateServing(),
		s.validateStreams(),
		between("fan-in", s.FanIn, 1<<16),
		oneOf("blank", s.Blank, BlankNull, BlankKeep),
		between("workers", s.Workers, 1024),
		between("batch-size", s.BatchSize, 1<<30),
		between("max-batches", s.MaxBatches, 1<<16),
		between("keep-runs", s.KeepRuns, 1<<30),
	}
	check := func(ok bool, message string) {
		if !ok {
			problems = append(problems, errors.New(message))
		}
	}
	check(s.Skip == nil || *s.Skip >= 0, "--skip cannot be negative")
	check(s.Footer >= 0 && s.Footer <= 1000, "--footer must be from 0 to 1000")
	check(s.FanIn != 1, "--fan-in must be at least 2")
	check(s.Memory == 0 || s.Memory >= minMemory, "--memory must be at least 64KB (give it a unit, as in 512MB)")
	check(s.MaxRecord <= LargestRecord, "--max-record can be at most 256MB")
	check(s.Decimal == 0 || s.Decimal == '.' || s.Decimal == ',', "--decimal must be . or ,")
	for _, other := range []*Char{s.Quote, s.Escape} {
		check(other == nil || *other == 0 || *other != s.Delimiter, "--delimiter must differ from --quote and --escape")
	}
	check(!slices.Contains(s.Key, ""), "--key has an empty name")
	stdin := slices.Index(s.Files, "-")
	check(stdin < 0 || !slices.Contains(s.Files[stdin+1:], "-"), "standard input can be read only once")
	return errors.Join(problems...)
}

func oneOf[T ~string](name string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, choice := range allowed {
		names = append(names, string(choice))
	}
	return fmt.Errorf("--%s cannot be %q (use %s)", name, value, strings.Join(names, ", "))
}

func between(name string, value, most int) error {
	if value < 0 || value > most {
		return fmt.Errorf("--%s must be from 1 to %d", name, most)
	}
	return nil
}

func validateStages(stages []Stage) error {
	for i, s := range stages {
		if err := s.Validate(); err != nil {
			return fmt.Errorf("stage %d: %w", i+1, err)
		}
	}
	return nil
}

// validateKind checks that exactly one field is set. The message lists those that a config file can name.
func (s Stage) validateKind() error {
	var keys []string
	set := 0
	for field, value := range reflect.ValueOf(s).Fields() {
		if key := field.Tag.Get("koanf"); key != "" && key != "-" {
			keys = append(keys, key)
		}
		isEmptyList := value.Kind() == reflect.Slice && value.Len() == 0
		if !value.IsZero() && !isEmptyList {
			set++
		}
	}
	if set == 1 {
		return nil
	}
	last := len(keys) - 1
	return fmt.Errorf("a stage must have exactly one of %s and %s", strings.Join(keys[:last], ", "), keys[last])
}

// Validate checks what can be checked without a file.
func (s Stage) Validate() error {
	if err := s.validateKind(); err != nil {
		return err
	}
	switch p, j := s.PartitionBy, s.Join; {
	case slices.ContainsFunc(slices.Concat(s.Map, s.Rename), func(a Assignment) bool { return a.Name == "" || a.Value == "" }):
		return errors.New("each name needs a value")
	case p != nil && (len(p.Columns) == 0 || p.Count < 0 || p.Count > MaxPartitions):
		return fmt.Errorf("partition-by needs columns, and a count from 1 to %d", MaxPartitions)
	case j == nil:
		return nil
	case j.File == "" && len(j.Files) == 0 || len(j.On) == 0:
		return errors.New("a join needs a file, and the columns to match (--on)")
	case j.Type != "" && j.Type != InnerJoin && j.Type != LeftJoin:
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
