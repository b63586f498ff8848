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
	values    []byte // each behind its length, as a varint
	count     int
	compacted int // the length of values when it last had no repeats
}

// shards is how many parts Split makes. A set that would not fit in memory can be merged a part at a time.
const shards = 32

func (e *exact) Size() int { return cap(e.values) }

func (e *exact) Count() (int64, bool) {
	e.compact()
	return int64(e.count), false
}

// firstLength returns the length of the first value with its varint, or 0 if the value is cut short.
func firstLength(values []byte) int {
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
	e.values = append(binary.AppendUvarint(e.values, uint64(len(value))), value...)
	e.count++
}

// grow makes room, by dropping repeats if enough has come since that was last done.
func (e *exact) grow(room int) {
	if len(e.values) > 3*e.compacted/2+1<<20 {
		e.compact()
	}
	e.values = slices.Grow(e.values, max(room, len(e.values)))
}

var tables = sync.Pool{New: func() any { return new([]uint64) }}

// compact drops repeats, in place, with an open-addressed hash table. A slot has the top bits of
// a value's hash, and below them the value's offset plus 1, so that 0 is an empty slot.
func (e *exact) compact() {
	if e.compacted == len(e.values) {
		return
	}
	const (
		offsetBits = 40
		offsetMask = 1<<offsetBits - 1
	)
	size := 1 << bits.Len(uint(e.count*3/2))
	table := tables.Get().(*[]uint64)
	defer tables.Put(table)
	*table = slices.Grow((*table)[:0], size)[:size]
	slots := *table
	clear(slots)

	mask := uint64(size - 1)
	kept := e.values[:0]
	e.count = 0
	for rest := e.values; len(rest) > 0; {
		length := firstLength(rest)
		value := rest[:length]
		rest = rest[length:]

		hash := xxh3.Hash(value)
		for i := hash & mask; ; i = (i + 1) & mask {
			slot := slots[i]
			if slot == 0 {
				slots[i] = hash&^offsetMask | uint64(len(kept)+1)
				kept = append(kept, value...)
				e.count++
				break
			}
			sameHash := (slot^hash)>>offsetBits == 0
			if sameHash && bytes.HasPrefix(kept[slot&offsetMask-1:], value) {
				break
			}
		}
	}
	e.values = kept
	e.compacted = len(kept)
}

func (e *exact) Append(dst []byte) []byte {
	e.compact()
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
		length := firstLength(rest)
		value := rest[:length]
		rest = rest[length:]
		part := &parts[xxh3.Hash(value)>>32%shards]
		*part = append(*part, value...)
	}

	for shard, part := range parts {
		hasValues := len(part) > 1
		if hasValues || shard == 0 && e.count == 0 { // an empty set still gives one shard
			visit(shard, part)
		}
	}
}

func (e *exact) Merge(encoded []byte) error {
	values, ok := bytes.CutPrefix(encoded, []byte{formatValues})
	if !ok {
		return errDamaged
	}
	count := 0
	for rest := values; len(rest) > 0; count++ {
		length := firstLength(rest)
		if length == 0 {
			return errDamaged
		}
		rest = rest[length:]
	}

	if cap(e.values)-len(e.values) < len(values) {
		e.grow(len(values))
	}
	e.values = append(e.values, values...)
	e.count += count
	return nil
}
