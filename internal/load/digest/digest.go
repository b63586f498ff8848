// Package digest recognises the lines that a table holds already, so that a reload need not keep them.
//
// Once the files seem to repeat the table, a scan reduces each stored row to a [Digest]. Those go in a log, and half of
// each in an index that is small enough to stay in memory. [Table.Judge] then says of each line, in order, whether it
// must be staged. Afterwards [Table.Reread] checks every match against the whole digests in the log, and reads again
// only the rows that have to be compared or deleted.
//
// Where the database can tell which rows have been written since, a large table's log is kept for the next run, and
// only those rows are scanned (cache.go). Either way, someone else's edit is seen like any other difference.
package digest

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// ErrMisjudged says that a line which was left out may not be unchanged after all. The run must start again, and keep
// every line.
var ErrMisjudged = errors.New("a line was taken for unchanged too early")

// Digest stands for a row.
type Digest struct {
	// Key is the hash of its key, and Row that of its key and its values.
	Key, Row uint64
}

// Salt goes into each digest. It is random, so that nobody can make two rows that are mistaken for each other.
type Salt uint64

// Sum returns the Row of a digest, given an encoded key to which AppendValue has added each value.
func (s Salt) Sum(text []byte) uint64 {
	return xxh3.Hash(binary.LittleEndian.AppendUint64(text, uint64(s)))
}

// AppendValue appends a value that was converted for a column, or read from it. Two values that give the same bytes
// are equal. Equal values nearly always give the same bytes, and where they do not, a line is staged needlessly.
// A change to these bytes needs a new cacheFormat.
func AppendValue(dst []byte, column *batcher.Column, v batcher.Value) []byte {
	if v.Kind == batcher.Number || v.Kind == batcher.Float {
		v = types.Narrowest(v)
	}
	switch {
	case v.Missing():
		return append(dst, byte(batcher.Null))
	case v.Kind == batcher.Float:
		return binary.LittleEndian.AppendUint64(append(dst, byte(batcher.Float)), v.Bits)
	case v.Kind >= batcher.Integer: // A database may give a boolean back as an integer.
		return binary.LittleEndian.AppendUint64(append(dst, byte(batcher.Integer)), v.Bits)
	case v.Kind == batcher.Bytes:
		return appendData(dst, batcher.Bytes, v.Data())
	case column.Type == batcher.TypeText || !isRespelt(column):
		return appendData(dst, batcher.Text, v.Data())
	default:
		var canonical [64]byte
		return appendData(dst, batcher.Text, types.AppendCanonical(canonical[:0], column.Type, v))
	}
}

// isRespelt reports whether the database gives a column's values back in a spelling of its own.
func isRespelt(c *batcher.Column) bool {
	hasSpellings := c.Type == batcher.TypeTimestamp || c.Type == batcher.TypeTimestampTZ || c.Type == batcher.TypeJSON
	return hasSpellings && !c.StoresAsGiven
}

func appendData(dst []byte, kind batcher.Kind, data []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(kind)), uint32(len(data)))
	return append(dst, data...)
}
