package catalog

import (
	"context"

	"github.com/klauspost/compress/s2"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// blockBytes is where a block ends. Reading one change costs as much as reading its block.
const blockBytes = 256 << 10

// Journal stores a run's changes in blocks.
type Journal struct {
	tx  sink.Tx
	run int64
	// position is that of the latest change.
	position int64

	// These are the open block's.
	keys, entries []byte
	ops           int64

	compressed []byte
	// closed holds the blocks that have yet to be stored.
	closed *batcher.Batch
}

// NewJournal returns an empty journal. The run's Undo must have InBlocks set.
func NewJournal(tx sink.Tx, run int64) *Journal {
	return &Journal{tx: tx, run: run, closed: batcher.New(nil)}
}

// Add copies a change in.
func (j *Journal) Add(op sink.Op, c Encoded) {
	j.position++
	j.ops |= opBit(op)
	j.keys = append(j.keys, c[:keyHashSize]...)
	j.entries = append(j.entries, c[keyHashSize:]...)
	if len(j.entries) >= blockBytes {
		j.closeBlock()
	}
}

func opBit(op sink.Op) int64 { return 1 << (op - sink.Insert) }

func (j *Journal) closeBlock() {
	changes := int64(len(j.keys) / keyHashSize)
	if changes == 0 {
		return
	}
	j.compressed = s2.EncodeSnappy(j.compressed[:cap(j.compressed)], j.entries)
	keys := batcher.DataValue(batcher.Bytes, j.keys)
	data := batcher.DataValue(batcher.Bytes, j.compressed)
	j.closed.Add(0, nil, integer(j.run), integer(j.position), integer(changes), integer(j.ops), keys, data)
	j.keys = j.keys[:0]
	j.entries = j.entries[:0]
	j.ops = 0
}

// Flush stores the changes added since the last call.
func (j *Journal) Flush(ctx context.Context) error {
	j.closeBlock()
	closed := j.closed
	defer closed.Release()
	j.closed = batcher.New(nil)
	return j.tx.Append(ctx, "_loader_undo", closed)
}
