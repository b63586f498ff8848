package pipeline

import (
	"sync/atomic"

	"github.com/loader/loader/batcher"
)

// Counts says what has become of the rows so far. Workers add to it at the same time.
type Counts struct {
	Files []FileCounts
	// Filtered counts the rows that filters and inner joins dropped, and Multiplied those that joins added.
	Filtered, Multiplied atomic.Int64
	// Undecided is set if a row was dropped only because its record omits a field.
	Undecided atomic.Bool
}

// FileCounts counts the rows of one file.
type FileCounts struct{ Read, Rejected atomic.Int64 }

// addParsed counts the records of a batch that has just been parsed.
func (c *Counts) addParsed(b *batcher.Batch) {
	file := &c.Files[b.Schema.File]
	file.Read.Add(int64(b.Len() + b.Rejected()))
	file.Rejected.Add(int64(b.Rejected()))
}
