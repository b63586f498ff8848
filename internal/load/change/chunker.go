package change

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Chunks have fixed bounds, because a database checks some constraints only at the end of a statement, and no tuning
// flag may change a result.
const (
	chunkRows  = 2000
	chunkBytes = 2 << 20
)

// Chunker hands a stream of packed changes to a function, in chunks that are all deletes or have none.
type Chunker struct {
	action engine.Action
	visit  func([]Change) error

	chunk   []Change
	rows    *batcher.Batch // backs chunk
	scratch []batcher.Value
}

// NewChunker adds the stage that writes. A chunk is valid only during the call of visit.
func NewChunker(packed engine.Stream, visit func([]Change) error) *Chunker {
	c := &Chunker{visit: visit, rows: batcher.New(nil)}
	c.action = packed.Visit("write", c.add)
	return c
}

// Action returns the end of the chunker's graph, for explaining it.
func (c *Chunker) Action() engine.Action { return c.action }

// Run runs the stream, and visits each chunk on the calling goroutine.
func (c *Chunker) Run(ctx context.Context) error {
	if err := c.action.Run(ctx); err != nil {
		return err
	}
	return c.flush()
}

func (c *Chunker) add(b *batcher.Batch) error {
	for _, row := range b.Rows {
		draft := Packed(row).Draft(&c.scratch)
		if !c.hasRoomFor(draft.Op) {
			if err := c.flush(); err != nil {
				return err
			}
		}
		c.chunk = append(c.chunk, draft.Change(c.rows))
	}
	return nil
}

func (c *Chunker) hasRoomFor(op sink.Op) bool {
	if len(c.chunk) == 0 {
		return true
	}
	sameKind := (op == sink.Delete) == (c.chunk[0].Op == sink.Delete)
	return sameKind && len(c.chunk) < chunkRows && c.rows.Size() < chunkBytes
}

func (c *Chunker) flush() error {
	if len(c.chunk) == 0 {
		return nil
	}
	err := c.visit(c.chunk)
	c.chunk = c.chunk[:0]
	c.rows.Release()
	c.rows = batcher.New(nil)
	return err
}
