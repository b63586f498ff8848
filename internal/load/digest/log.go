package digest

import (
	"encoding/binary"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/image"
)

// A log is a spool of blocks. A block has its number of rows, then their digests, and then their locators as images.

const (
	countSize  = 4
	keySize    = 8
	digestSize = 16
)

var le = binary.LittleEndian

// block is some rows of a log.
type block struct {
	digests  []Digest
	locators []byte
	packed   []byte
}

// writeTo adds the block to a log, and empties it.
func (b *block) writeTo(log engine.Spool) error {
	if len(b.digests) == 0 {
		return nil
	}
	b.packed = le.AppendUint32(b.packed[:0], uint32(len(b.digests)))
	for _, d := range b.digests {
		b.packed = le.AppendUint64(le.AppendUint64(b.packed, d.Key), d.Row)
	}
	b.packed = append(b.packed, b.locators...)
	b.digests = b.digests[:0]
	b.locators = b.locators[:0]
	return log.Add(b.packed)
}

// eachBlock visits a log's blocks, each of which is valid only during the call.
func eachBlock(log engine.Spool, visit func(*block) error) error {
	var b block
	return log.Each(func(packed []byte) error {
		b.unpack(packed)
		return visit(&b)
	})
}

// unpack leaves the block empty if its bytes are cut short.
func (b *block) unpack(packed []byte) {
	b.digests = b.digests[:0]
	if len(packed) < countSize || len(packed) < countSize+digestSize*int(le.Uint32(packed)) {
		return
	}
	count := le.Uint32(packed)
	packed = packed[countSize:]
	for range count {
		b.digests = append(b.digests, Digest{Key: le.Uint64(packed), Row: le.Uint64(packed[keySize:])})
		packed = packed[digestSize:]
	}
	b.locators = packed
}

// nextLocator takes a locator of so many parts off the block, and returns its image.
func (b *block) nextLocator(parts int) []byte {
	var few [4]batcher.Value
	_, rest := image.Read(few[:0], b.locators, parts)
	locator := b.locators[:len(b.locators)-len(rest)]
	b.locators = rest
	return locator
}

// add takes a row's digest and the image of its locator.
func (b *block) add(d Digest, locator []byte) {
	b.digests = append(b.digests, d)
	b.locators = append(b.locators, locator...)
}

// toggleID takes the id that a key asks for out of a row's id, or puts it back. What is left is nearly always 0, and
// takes one byte in place of nine.
func toggleID(id batcher.Value, d Digest) batcher.Value {
	if id.Kind == batcher.Integer {
		id.Bits ^= d.Key >> 1
	}
	return id
}
