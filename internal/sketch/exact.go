package sketch

import (
	"bytes"
	"encoding/binary"

	"github.com/zeebo/xxh3"
)

// exact holds the values themselves. A Go map would allocate for each, and give the collector millions of pointers.
type exact struct {
	values []byte // each behind its length, as a varint
	// slots is an open hash table. A slot has the top of a value's hash, and below that its place in values plus 1.
	slots []uint64
	count int
}

const (
	placeBits = 34
	placeMask = 1<<placeBits - 1
	// shards lets a set that would not fit in memory be merged a part at a time.
	shards = 64
)

func (e *exact) Size() int { return cap(e.values) + 8*len(e.slots) }

func (e *exact) Count() (int64, bool) { return int64(e.count), false }

// first returns the value at the start of some, and the rest. Ok is false if it is cut short.
func first(values []byte) (value, rest []byte, ok bool) {
	length, size := binary.Uvarint(values)
	if size <= 0 || length > uint64(len(values)-size) {
		return nil, nil, false
	}
	return values[size : size+int(length)], values[size+int(length):], true
}

func appendValue(dst, value []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(value))), value...)
}

func (e *exact) Add(value []byte) {
	if 2*e.count >= len(e.slots) {
		e.grow()
	}
	tag, mask := xxh3.Hash(value)>>placeBits, uint64(len(e.slots)-1)
	for i := tag & mask; ; i = (i + 1) & mask {
		slot := e.slots[i]
		if slot == 0 {
			e.slots[i] = tag<<placeBits | uint64(len(e.values)+1)
			e.values, e.count = appendValue(e.values, value), e.count+1
			return
		}
		if slot>>placeBits == tag {
			if held, _, _ := first(e.values[slot&placeMask-1:]); bytes.Equal(held, value) {
				return
			}
		}
	}
}

func (e *exact) grow() {
	old, factor := e.slots, 2
	if len(old) < 1<<16 { // small tables are cheap, and moving their slots is not
		factor = 4
	}
	e.slots = make([]uint64, max(factor*len(old), 8))
	mask := uint64(len(e.slots) - 1)
	for _, slot := range old {
		if slot != 0 {
			i := slot >> placeBits & mask
			for e.slots[i] != 0 {
				i = (i + 1) & mask
			}
			e.slots[i] = slot
		}
	}
}

func (e *exact) Append(dst []byte) []byte { return append(append(dst, formatValues), e.values...) }

func (e *exact) Split(visit func(int, []byte)) {
	var parts [shards][]byte
	for value, rest, ok := first(e.values); ok; value, rest, ok = first(rest) {
		part := &parts[xxh3.Hash(value)%shards]
		if *part == nil {
			*part = append(make([]byte, 0, len(e.values)/shards*5/4+1), formatValues)
		}
		*part = appendValue(*part, value)
	}
	if e.count == 0 {
		parts[0] = e.Append(nil)
	}
	for shard, part := range parts {
		if part != nil {
			visit(shard, part)
		}
	}
}

func (e *exact) Merge(encoded []byte) error {
	rest, ok := bytes.CutPrefix(encoded, []byte{formatValues})
	for ok && len(rest) > 0 {
		var value []byte
		if value, rest, ok = first(rest); ok {
			e.Add(value)
		}
	}
	if !ok {
		return errDamaged
	}
	return nil
}
