package sink

import (
	"context"

	"github.com/loader/loader/batcher"
)

// CreateOptions varies how a new table is filled.
type CreateOptions struct {
	// Parts is the most connections to use. The default is one.
	Parts int
}

// Bulk fills a new table with rows that come in ascending order of their primary key.
type Bulk interface {
	// Encode fills the batch's Encoded. It is safe for concurrent use.
	Encode(b *batcher.Batch)
	// Write takes the encoded batches, in order.
	Write(ctx context.Context, b *batcher.Batch) error
	// Finish builds the indexes.
	Finish(ctx context.Context) error
}

// KeyWriter is a Bulk that builds the key's index from keys that the caller has sorted.
// If the table has a key, the caller must write them all, after the rows and before Finish.
type KeyWriter interface {
	// WriteKeys takes rows of key values in ascending order, missing values first. A row's line is its primary key.
	WriteKeys(ctx context.Context, keys *batcher.Batch) error
}

// KeyWriterDB is a DB whose Bulk is sometimes a KeyWriter. It lets a load be explained without being run.
type KeyWriterDB interface {
	// WritesKeys reports whether a table that was created now would get a KeyWriter.
	WritesKeys() bool
}
