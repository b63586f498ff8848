package catalog

import (
	"context"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// blockBytes is where a block ends. Reading one change costs as much as reading its block.
const blockBytes = 256 << 10

// Blocks packs changes for a Journal. It needs no database, so any task can do that. The zero value is empty.
type Blocks struct {
	closed []block
	// open has its entries as they are, in place of data.
	open block
}

// block is a row of _loader_undo, but for its run and position.
type block struct {
	ops        int64
	keys, data []byte
}

// Add copies a change in.
func (b *Blocks) Add(op sink.Op, c Encoded) {
	b.open.ops |= opBit(op)
	b.open.keys = append(b.open.keys, c[:keyHashSize]...)
	b.open.data = append(b.open.data, c[keyHashSize:]...)
	if len(b.open.data) >= blockBytes {
		b.Compress()
	}
}

func opBit(op sink.Op) int64 { return 1 << (op - sink.Insert) }

// Compress ends the open block.
func (b *Blocks) Compress() {
	if len(b.open.keys) == 0 {
		return
	}
	// A block that was here before Reset lends its memory.
	b.closed = slices.Grow(b.closed, 1)[:len(b.closed)+1]
	closed := &b.closed[len(b.closed)-1]
	closed.ops = b.open.ops
	closed.keys = append(closed.keys[:0], b.open.keys...)
	closed.data = s2.EncodeSnappy(closed.data[:cap(closed.data)], b.open.data)
	b.emptyOpen()
}

// Reset forgets the changes.
func (b *Blocks) Reset() {
	b.closed = b.closed[:0]
	b.emptyOpen()
}

func (b *Blocks) emptyOpen() { b.open = block{keys: b.open.keys[:0], data: b.open.data[:0]} }

// Journal stores a run's changes, and numbers them as it does.
type Journal struct {
	tx  sink.Tx
	run int64
	// position is that of the latest change.
	position int64
}

// NewJournal returns an empty journal. The run's Undo must have InBlocks set.
func NewJournal(tx sink.Tx, run, part int64) *Journal {
	return &Journal{tx: tx, run: run, position: part << positionBits}
}

// Store stores some changes, and resets their blocks.
func (j *Journal) Store(ctx context.Context, blocks *Blocks) error {
	blocks.Compress()
	defer blocks.Reset()
	rows := batcher.New(nil)
	defer rows.Release()
	for _, b := range blocks.closed {
		changes := int64(len(b.keys) / keyHashSize)
		j.position += changes
		keys := batcher.DataValue(batcher.Bytes, b.keys)
		data := batcher.DataValue(batcher.Bytes, b.data)
		rows.Add(0, nil, integer(j.run), integer(j.position), integer(changes), integer(b.ops), keys, data)
	}
	return j.tx.Append(ctx, "_loader_undo", rows)
}
