package sketch

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
)

// exact holds the values themselves, and drops repeats only now and then. Most
// sets are cut into shards before that, and a shard's hash table fits in cache.
type exact struct {
	values []byte // each behind its length, as a varint
	count  int
	tidied int // the length of values when it last had no repeats
}

// shards also let a set that would not fit in memory be merged a part at a time.
const shards = 32

func (e *exact) Size() int { return cap(e.values) }

func (e *exact) Count() (int64, bool) {
	e.tidy()
	return int64(e.count), false
}

// first returns the length of the first value with its varint, which is 0 if it is cut short.
func first(values []byte) int {
	if len(values) > 0 && values[0] < 0x80 && int(values[0]) < len(values) {
		return int(values[0]) + 1
	}
	length, head := binary.Uvarint(values)
	if head <= 0 || length > uint64(len(values)-head) {
		return 0
	}
	return head + int(length)
}

func (e *exact) Add(value []byte) {
	if room := len(value) + binary.MaxVarintLen32; cap(e.values)-len(e.values) < room {
		e.grow(room)
	}
	e.values, e.count = append(binary.AppendUvarint(e.values, uint64(len(value))), value...), e.count+1
}

// grow makes room, by dropping repeats if enough has come since that was last done.
func (e *exact) grow(room int) {
	if len(e.values) > 3*e.tidied/2+1<<20 {
		e.tidy()
	}
	e.values = slices.Grow(e.values, max(room, len(e.values)))
}

var tables = sync.Pool{New: func() any { return new([]uint64) }}

// tidy drops repeats, in place. A slot of its open hash table has the top of a value's hash, and below that its place plus 1.
func (e *exact) tidy() {
	if e.tidied == len(e.values) {
		return
	}
	const placeBits = 40
	table, size := tables.Get().(*[]uint64), 1<<bits.Len(uint(e.count*3/2))
	defer tables.Put(table)
	*table = slices.Grow((*table)[:0], size)[:size]
	slots, mask, kept := *table, uint64(size-1), e.values[:0]
	clear(slots)
	e.count = 0
	for rest := e.values; len(rest) > 0; {
		length := first(rest)
		value := rest[:length]
		rest = rest[length:]
		hash := xxh3.Hash(value)
		for i := hash & mask; ; i = (i + 1) & mask {
			if slot := slots[i]; slot == 0 {
				slots[i] = hash>>placeBits<<placeBits | uint64(len(kept)+1)
				kept, e.count = append(kept, value...), e.count+1
			} else if (slot^hash)>>placeBits != 0 || !bytes.HasPrefix(kept[slot&(1<<placeBits-1)-1:], value) {
				continue
			}
			break
		}
	}
	e.values, e.tidied = kept, len(kept)
}

func (e *exact) Append(dst []byte) []byte {
	e.tidy()
	return append(append(dst, formatValues), e.values...)
}

var shardBuffers = sync.Pool{New: func() any { return new([shards][]byte) }}

func (e *exact) Split(visit func(int, []byte)) {
	parts := shardBuffers.Get().(*[shards][]byte)
	defer shardBuffers.Put(parts)
	for shard := range parts {
		parts[shard] = append(parts[shard][:0], formatValues)
	}
	for rest := e.values; len(rest) > 0; {
		length := first(rest)
		part := &parts[xxh3.Hash(rest[:length])>>32%shards]
		*part, rest = append(*part, rest[:length]...), rest[length:]
	}
	for shard, part := range parts {
		if len(part) > 1 || shard == 0 && e.count == 0 {
			visit(shard, part)
		}
	}
}

func (e *exact) Merge(encoded []byte) error {
	values, ok := bytes.CutPrefix(encoded, []byte{formatValues})
	count := 0
	for rest := values; ok && len(rest) > 0; count++ {
		length := first(rest)
		rest, ok = rest[length:], length > 0
	}
	if !ok {
		return errDamaged
	}
	if cap(e.values)-len(e.values) < len(values) {
		e.grow(len(values))
	}
	e.values, e.count = append(e.values, values...), e.count+count
	return nil
}
