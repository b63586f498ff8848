// Package config describes a job: what to read, the stages, the table, and the tuning.
//
// A field means what the flag of its name does, and its zero value is the default.
package config

// Tuning changes how fast a run goes, and never its result.
type Tuning struct {
	Workers    int    `koanf:"workers"`
	BatchSize  int    `koanf:"batch-size"`
	MaxBatches int    `koanf:"max-batches"`
	Memory     Size   `koanf:"memory"`
	TempDir    string `koanf:"temp-dir"`
	FanIn      int    `koanf:"fan-in"`
	// PlainSQL says to use only SQL, and never read or write a database's pages directly.
	PlainSQL bool `koanf:"plain-sql"`
}

// Input says what to read, and how.
type Input struct {
	Files      []string `koanf:"files"`
	Format     Format   `koanf:"format"`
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
	Blank      Blank    `koanf:"blank"`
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
