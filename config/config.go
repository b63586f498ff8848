// Package config holds the settings of a run, and reads them from YAML, the environment and flags.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Settings is everything that a command can be told. Each has the same name as
// a flag, as a YAML key and, in capitals after LOADER_, as a variable. A zero
// value means the default.
type Settings struct {
	DB        string `koanf:"db"`
	Tuning    `koanf:",squash"`
	Input     `koanf:",squash"`
	Target    `koanf:",squash"`
	Watching  `koanf:",squash"`
	Serving   `koanf:",squash"`
	Remote    `koanf:",squash"`
	Streaming `koanf:",squash"`
	Counting  `koanf:",squash"`

	job      string
	unchosen []string // the jobs of a file, if it has several and none was named
}

// Tuning changes how fast a run goes, and never its result.
type Tuning struct {
	Workers    int    `koanf:"workers"`
	BatchSize  int    `koanf:"batch-size"`
	MaxBatches int    `koanf:"max-batches"`
	Memory     Size   `koanf:"memory"`
	TempDir    string `koanf:"temp-dir"`
	FanIn      int    `koanf:"fan-in"`
	MetricsLog string `koanf:"metrics-log"`
}

// Input says what to read, and how.
type Input struct {
	Files      []string `koanf:"files"`
	Format     string   `koanf:"format"`
	Encoding   string   `koanf:"encoding"`
	Delimiter  Char     `koanf:"delimiter"`
	Quote      *Char    `koanf:"quote"`
	Escape     *Char    `koanf:"escape"`
	Skip       *int     `koanf:"skip"`
	Footer     int      `koanf:"footer"`
	NoHeader   bool     `koanf:"no-header"`
	MaxRecord  Size     `koanf:"max-record"`
	Decimal    Char     `koanf:"decimal"`
	DateFormat string   `koanf:"date-format"`
	Null       []string `koanf:"null"`
	Column     []string `koanf:"column"` // NAME:TYPE
	Drop       []string `koanf:"drop"`   // after the stages
	Stages     []Stage  `koanf:"stages"`
	// Funcs are Go functions that the stages' expressions can call, by name.
	Funcs map[string]func(args ...string) (string, error)
}

// Target says what to do to which table.
type Target struct {
	Table      string   `koanf:"table"`
	Mode       Mode     `koanf:"mode"`
	Key        []string `koanf:"key"`
	Blank      string   `koanf:"blank"`
	MaxRejects Limit    `koanf:"max-rejects"`
	MaxDeletes Limit    `koanf:"max-deletes"`
	Cascade    bool     `koanf:"cascade"`
	Force      bool     `koanf:"force"`
	DryRun     bool     `koanf:"dry-run"`
	KeepRuns   int      `koanf:"keep-runs"`
	IDColumn   string   `koanf:"id-column"`
	LineColumn string   `koanf:"line-column"`
	RunColumn  string   `koanf:"run-column"`
	Views      []View   `koanf:"views"`
}

const (
	minMemory = 64 << 10
	maxRecord = 256 << 20 // a row addresses 1 GiB, and may hold a record twice
)

// Validate checks what can be checked without a file or a database.
func (s *Settings) Validate() error {
	problems := []error{
		oneOf("mode", string(s.Mode), "merge", "sync", "append", "replace"),
		oneOf("format", s.Format, "csv", "jsonl", "json", "lines"),
		validateStages(s.Stages),
		validateViews(s.Views),
		s.validateServing(),
		s.validateStreams(),
		between("fan-in", s.FanIn, 1<<16),
		oneOf("blank", s.Blank, "null", "keep"),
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
	check(s.MaxRecord <= maxRecord, "--max-record can be at most 256MB")
	check(s.Decimal == 0 || s.Decimal == '.' || s.Decimal == ',', "--decimal must be . or ,")
	for _, other := range []*Char{s.Quote, s.Escape} {
		check(other == nil || *other == 0 || *other != s.Delimiter, "--delimiter must differ from --quote and --escape")
	}
	check(!slices.Contains(s.Key, ""), "--key has an empty name")
	stdin := slices.Index(s.Files, "-")
	check(stdin < 0 || !slices.Contains(s.Files[stdin+1:], "-"), "standard input can be read only once")
	return errors.Join(problems...)
}

func oneOf(name, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("--%s cannot be %q (use %s)", name, value, strings.Join(allowed, ", "))
}

func between(name string, value, most int) error {
	if value < 0 || value > most {
		return fmt.Errorf("--%s must be from 1 to %d", name, most)
	}
	return nil
}
