package change

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Chunks have fixed bounds, because a database checks some constraints only at
// the end of a statement, and no tuning flag may change a result.
const (
	chunkRows  = 2000
	chunkBytes = 2 << 20
)

// EachChunk runs a stream of changes and visits them in chunks that are all deletes or have none.
func EachChunk(ctx context.Context, changes engine.Stream, t *sink.Table, visit func([]batcher.Row) error) error {
	chunk := batcher.New(nil)
	flush := func() error {
		full := chunk
		defer full.Release()
		if chunk = batcher.New(nil); len(full.Rows) == 0 {
			return nil
		}
		return visit(full.Rows)
	}
	err := changes.Each(ctx, "write", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			if n := len(chunk.Rows); n == chunkRows || chunk.Size() >= chunkBytes ||
				n > 0 && (t.OpOf(row) == sink.Delete) != (t.OpOf(chunk.Rows[0]) == sink.Delete) {
				if err := flush(); err != nil {
					return err
				}
			}
			chunk.Copy(row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
