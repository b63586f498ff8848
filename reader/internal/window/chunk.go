package window

import (
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/internal/cut"
)

// Chunk is some text and the places of the records in it. It implements reader.Chunk.
type Chunk struct {
	Text  []byte
	Spans []cut.Span

	parse ParseFunc
	// firstOrder is that of its first row. With 0, rows keep the order that parse gives them.
	firstOrder int64
	// maxPooled keeps one giant record from pinning its buffer for good.
	maxPooled int
}

// ParseFunc turns a chunk into a batch, on a worker. It may overwrite the chunk, and must not keep it.
type ParseFunc func(*Chunk) (*batcher.Batch, error)

var chunks = sync.Pool{New: func() any { return new(Chunk) }}

// NewChunk returns an empty chunk from the pool.
func NewChunk(options *reader.Options, parse ParseFunc) *Chunk {
	c := chunks.Get().(*Chunk)
	*c = Chunk{Text: c.Text[:0], Spans: c.Spans[:0], parse: parse, maxPooled: 4 * options.BatchBytes}
	return c
}

// Parse implements reader.Chunk.
func (c *Chunk) Parse() (*batcher.Batch, error) {
	defer c.release()
	b, err := c.parse(c)
	if err != nil || c.firstOrder == 0 {
		return b, err
	}
	for i, row := range b.Rows {
		row.SetOrder(c.firstOrder + int64(i))
	}
	return b, nil
}

func (c *Chunk) release() {
	if cap(c.Text) <= c.maxPooled {
		c.parse = nil
		chunks.Put(c)
	}
}

// NewBatch checks that the chunk's records are valid text, and returns an empty batch with room for their rows.
func (c *Chunk) NewBatch(text *reader.Text, schema *batcher.Schema) (*batcher.Batch, error) {
	if len(c.Spans) == 0 {
		return batcher.New(schema), nil
	}
	first := c.Spans[0]
	last := c.Spans[len(c.Spans)-1]
	records := c.Text[first.Start:last.End]
	if err := text.Check(records, first.Line); err != nil {
		return nil, err
	}
	out := batcher.New(schema)
	out.Grow(len(records) + len(records)/2)
	return out, nil
}

// BatchRows gives wide batches fewer rows, since a row takes 8 bytes for each column, even an empty one.
func BatchRows(options *reader.Options, width int) int {
	return min(options.BatchRows, max(options.BatchBytes/8/(width+1), 1))
}
