// Package rowkey encodes a row's key, so that the rows of a file and of a table meet under the same bytes.
package rowkey

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/types"
)

// Hash hashes an encoded key. Ids are made from it, so only a test may use another than DefaultHash.
type Hash func(key []byte) uint64

// DefaultHash is the hash that ids are made from. It must never change.
func DefaultHash(key []byte) uint64 { return xxh3.Hash(key) }

// AppendPart appends one part of a key: the length of its canonical text, as a varint, and then that text.
// A row's id is a hash of this, so it must never change.
func AppendPart(dst []byte, t batcher.Type, v batcher.Value) []byte {
	start := len(dst)
	dst = append(dst, 0) // Nearly every length fits this one byte.
	if v.Kind == batcher.Text && t == batcher.TypeText {
		dst = append(dst, v.Data()...)
	} else {
		dst = types.AppendCanonical(dst, t, v)
	}

	length := len(dst) - start - 1
	if length >= 0x80 {
		extraBytes := (bits.Len(uint(length)) - 1) / 7
		dst = slices.Insert(dst, start, make([]byte, extraBytes)...)
	}
	binary.PutUvarint(dst[start:], uint64(length))
	return dst
}

// AppendForm appends a key that a sink.Collation has given its form. Even an empty form makes a key.
func AppendForm(dst []byte, form batcher.Value) []byte { return append(append(dst, 1), form.Data()...) }

// FormHasher keys rows that have the form of their key at a position.
func FormHasher(position int, hash Hash) engine.Hasher {
	return func(*batcher.Schema) engine.HashFunc {
		return func(dst []byte, row batcher.Row) ([]byte, uint64) {
			key := AppendForm(dst, row.Value(position))
			return key, hash(key[len(dst):])
		}
	}
}

// IDOf returns the id that a key asks for: the top 63 bits of its hash.
func IDOf(hash uint64) int64 { return int64(hash >> 1) }

// ID returns the id that a group's key asks for.
func ID(group *engine.Group) int64 { return IDOf(binary.BigEndian.Uint64(group.Key)) }

// IsKeyless reports whether a group is one row that has no usable key. Such a group has a hash and nothing after it.
func IsKeyless(group *engine.Group) bool { return len(group.Key) == hashSize }

const hashSize = 8

// GroupKeySize returns the length of the key of the group that an encoded key goes in.
func GroupKeySize(key []byte) int { return hashSize + len(key) }

// Typed encodes the keys of rows whose values have been converted already, or come from a table.
type Typed struct {
	// Types has the type of each part, and Positions its place in a row.
	Types     []batcher.Type
	Positions []int
	Hash      Hash
}

// At returns the same key for rows that hold its parts at other positions.
func (k Typed) At(positions []int) Typed {
	k.Positions = positions
	return k
}

// Append appends a row's key.
func (k Typed) Append(dst []byte, row batcher.Row) []byte {
	for i, position := range k.Positions {
		dst = AppendPart(dst, k.Types[i], types.Trimmed(row.Value(position)))
	}
	return dst
}

// AppendValues is Append for the values of the key's parts, in order.
func (k Typed) AppendValues(dst []byte, parts []batcher.Value) []byte {
	for i, v := range parts {
		dst = AppendPart(dst, k.Types[i], types.Trimmed(v))
	}
	return dst
}

// Keyer is an engine.Keyer.
func (k Typed) Keyer(*batcher.Schema) engine.KeyFunc { return k.Append }

// Hasher is an engine.Hasher.
func (k Typed) Hasher(*batcher.Schema) engine.HashFunc {
	return func(dst []byte, row batcher.Row) ([]byte, uint64) {
		key := k.Append(dst, row)
		return key, k.Hash(key[len(dst):])
	}
}
