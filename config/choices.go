package config

// Mode is what a run does with a table's rows.
type Mode string

// The modes.
const (
	Merge   Mode = "merge"
	Sync    Mode = "sync"
	Append  Mode = "append"
	Replace Mode = "replace"
)

// Format is how a file holds its records. By default it is detected.
type Format string

// The formats.
const (
	CSV   Format = "csv"
	JSONL Format = "jsonl"
	JSON  Format = "json"
	Lines Format = "lines"
)

// Blank is what an empty cell means.
type Blank string

// The meanings. BlankNull is the default.
const (
	BlankNull Blank = "null"
	BlankKeep Blank = "keep"
)

// JoinType says what becomes of a row that has no match.
type JoinType string

// The types. InnerJoin, the default, drops it.
const (
	InnerJoin JoinType = "inner"
	LeftJoin  JoinType = "left"
)
