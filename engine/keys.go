package engine

import (
	"encoding/binary"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine/internal/spill"
)

// KeyFunc appends a row's key to dst. Keys order as bytes do.
type KeyFunc func(dst []byte, row batcher.Row) []byte

// Keyer makes the KeyFunc for one batch, which may therefore keep scratch space.
type Keyer func(*batcher.Schema) KeyFunc

// HashFunc appends a row's key to dst and also returns the key's hash.
type HashFunc func(dst []byte, row batcher.Row) (key []byte, hash uint64)

// Hasher makes the HashFunc for one batch.
type Hasher func(*batcher.Schema) HashFunc

// Key is a KeyFunc that puts the hash in front of the key, in 8 big-endian bytes.
func (h HashFunc) Key(dst []byte, row batcher.Row) []byte {
	key, hash := h(binary.BigEndian.AppendUint64(dst, 0), row)
	binary.BigEndian.PutUint64(key[len(dst):], hash)
	return key
}

func (h Hasher) keyer() Keyer {
	return func(schema *batcher.Schema) KeyFunc { return h(schema).Key }
}

var keysPool = sync.Pool{New: func() any { return new(spill.Keys) }}

// withKeys calls use with the keys of a batch's rows, which are valid only during the call.
func withKeys(b *batcher.Batch, keyOf KeyFunc, use func(*spill.Keys) error) error {
	keys := keysPool.Get().(*spill.Keys)
	defer keysPool.Put(keys)

	text := keys.Text[:0]
	ends := keys.Ends[:0]
	for _, row := range b.Rows {
		text = keyOf(text, row)
		ends = append(ends, len(text))
	}
	keys.Text = text
	keys.Ends = ends
	return use(keys)
}
