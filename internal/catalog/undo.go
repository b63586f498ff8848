package catalog

// Undo is what it takes to read a run's changes, or to take back a first load, which has none.
type Undo struct {
	// Columns are those of the images.
	Columns ImageColumns `json:"columns,omitempty"`
	// System are the loader's own among them.
	System []string   `json:"stamps,omitempty"`
	First  *FirstLoad `json:"first,omitempty"`
	// InBlocks is set if the changes are in _loader_undo, and not in _loader_changes.
	InBlocks bool `json:"blocks,omitempty"`
	// HasDigests is set if some updates have a digest of its new row in place of the row.
	HasDigests bool `json:"digests,omitempty"`
	// Diverted counts the inserted rows that a trigger stored elsewhere, which undo cannot reach.
	Diverted int64 `json:"diverted,omitempty"`
	// DeletedLast is set if the deletes waited until the run's other tables had been written.
	DeletedLast bool `json:"deleted_last,omitempty"`
	// KeyIndex names the index of the key that the run gave the table, if it gave it one.
	KeyIndex string `json:"key_index,omitempty"`
	// HistorySince is the table's, if the run wrote to its history.
	HistorySince int64 `json:"history_since,omitempty"`
	// LookedUp names the tables that its lookups read.
	LookedUp []string `json:"looked_up,omitempty"`
	// RanSQL is set if the run had after-sql, which undo does not take back.
	RanSQL bool `json:"ran_sql,omitempty"`
	// Loaded names the columns that the files had.
	Loaded []string `json:"loaded,omitempty"`
	// Spellings are the table's from before the run.
	Spellings Spellings `json:"spellings"`
	// AmbiguousColumns are the columns that the run made text, with a note. Once it is undone, they can take another type.
	AmbiguousColumns []string `json:"doubtful,omitempty"`
}

// FirstLoad sums up the rows that a run put into an empty table.
type FirstLoad struct {
	Digest string `json:"digest"`
	// Loaded and LoadedDigest cover only the columns that the files had, for tables whose triggers write others.
	Loaded       []string `json:"loaded,omitempty"`
	LoadedDigest string   `json:"loaded_digest,omitempty"`
}
