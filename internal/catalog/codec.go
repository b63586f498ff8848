package catalog

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/image"
	"github.com/loader/loader/sink"
)

// Codec turns a run's changes into the entries of its blocks, and back. It is safe for concurrent use.
// docs/storage.md gives the format, which must not change.
type Codec struct {
	width int
	// key are the columns by which a row's changes are searched for.
	key []int
}

// Encoded is a change that is ready for a Journal: the hash of its key, and then its entry.
type Encoded []byte

const (
	keyHashSize = 4
	// DigestSize is the length of a change's Digest.
	DigestSize = 16
	// digestedUpdate stands in an entry for the op of an update that has a digest.
	digestedUpdate = 4
)

// NewCodec returns the codec of a run that has this key, which may be nil.
func NewCodec(undo *Undo, key []string) *Codec {
	if key == nil && len(undo.System) > 0 {
		key = undo.System[:1] // This is the id.
	}
	c := &Codec{width: len(undo.Columns)}
	for position, column := range undo.Columns {
		if slices.Contains(key, column.Name) && !column.Hidden {
			c.key = append(c.key, position)
		}
	}
	return c
}

// Append appends a change, which needs no position.
func (c *Codec) Append(dst []byte, change *Change) Encoded {
	dst = c.appendKeyHash(dst, change.row())
	op := byte(change.Op)
	if change.Digest != nil {
		op = digestedUpdate
	}
	dst = binary.AppendUvarint(append(dst, op), uint64(change.Line))
	dst = image.Append(dst, change.Old)
	dst = image.Append(dst, change.New)
	return append(dst, change.Digest...)
}

func (c *Codec) appendKeyHash(dst []byte, row []batcher.Value) []byte {
	start := len(dst)
	for _, position := range c.key {
		dst = append(row[position].AppendText(dst), 0)
	}
	return binary.BigEndian.AppendUint32(dst[:start], uint32(xxh3.Hash(dst[start:])))
}

// Decode reads what Append has made into a change, whose slices it uses again. The values point into encoded.
func (c *Codec) Decode(change *Change, encoded Encoded) { c.read(change, encoded[keyHashSize:]) }

// read takes one entry off the start of a block, and uses the change's slices again. It reports false at damage.
func (c *Codec) read(change *Change, block []byte) (rest []byte, ok bool) {
	if len(block) == 0 || block[0] < byte(sink.Insert) || block[0] > digestedUpdate {
		return nil, false
	}
	line, size := binary.Uvarint(block[1:])
	if size <= 0 {
		return nil, false
	}
	*change = Change{Op: sink.Op(block[0]), Line: int64(line), Old: change.Old[:0], New: change.New[:0]}
	rest = block[1+size:]
	hasDigest := change.Op == digestedUpdate
	if hasDigest {
		change.Op = sink.Update
	}

	ok = true
	if change.Op != sink.Insert {
		change.Old, rest = image.Read(change.Old, rest, c.width)
		ok = len(change.Old) == c.width
	}
	if change.Op != sink.Delete {
		change.New, rest = image.Read(change.New, rest, c.width)
		ok = ok && len(change.New) == c.width
	}
	if !hasDigest {
		return rest, ok
	}
	if len(rest) < DigestSize {
		return nil, false
	}
	change.Digest = rest[:DigestSize]
	return rest[DigestSize:], ok
}
