package config

// Input says what to read, and how.
type Input struct {
	Files      []string `koanf:"files" json:",omitzero"`
	Format     Format   `koanf:"format" json:",omitzero"`
	Encoding   string   `koanf:"encoding" json:",omitzero"`
	Delimiter  Char     `koanf:"delimiter" json:",omitzero"`
	Quote      *Char    `koanf:"quote" json:",omitzero"`  // nil for the default, and a pointer to 0 for none
	Escape     *Char    `koanf:"escape" json:",omitzero"` // as for Quote
	Skip       *int     `koanf:"skip" json:",omitzero"`   // nil for the default, and a pointer to 0 for no lines
	Footer     int      `koanf:"footer" json:",omitzero"`
	NoHeader   bool     `koanf:"no-header" json:",omitzero"`
	MaxRecord  Size     `koanf:"max-record" json:",omitzero"`
	Decimal    Char     `koanf:"decimal" json:",omitzero"`
	DateFormat string   `koanf:"date-format" json:",omitzero"`
	Null       []string `koanf:"null" json:",omitzero"`
	Column     []string `koanf:"column" json:",omitzero"` // each NAME:TYPE
	Drop       []string `koanf:"drop" json:",omitzero"`   // dropped after the stages
	Stages     []Stage  `koanf:"stages" json:",omitzero"`
	// Select names the only columns to keep after the stages. The run fails if the files lack one.
	Select []string `koanf:"select" json:",omitzero"`
	// Pick, if set, takes only one of the files that a pattern matches.
	Pick Pick `koanf:"pick" json:",omitzero"`
	// Funcs are Go functions that the stages' expressions can call, by name.
	Funcs map[string]func(args ...string) (string, error) `json:"-"`
}

// Pick says which of a pattern's files to read. By default that is all of them.
type Pick string

// PickNewest takes the file that was modified last.
const PickNewest Pick = "newest"

// LargestRecord is the most that MaxRecord can be. A row addresses 1 GiB, and may hold a record twice.
const LargestRecord = 256 << 20

// Format is how a file holds its records. By default it is detected.
type Format string

// These are names of formats. Package reader/formats lists all that can be read.
const (
	CSV   Format = "csv"
	JSONL Format = "jsonl"
	JSON  Format = "json"
	Lines Format = "lines"
)
