package spill

import (
	"bytes"
	"encoding/binary"

	"github.com/loader/loader/batcher"
)

var le = binary.LittleEndian

// record is the length of a key and of a row, in 4 bytes each, followed by the key and the row. It is the same in
// memory and on disk. The slice may run on past the record's end.
type record []byte

const recordHeader = 8

func putRecord(dst, key []byte, row batcher.Row) int {
	le.PutUint32(dst, uint32(len(key)))
	le.PutUint32(dst[4:], uint32(len(row)))
	n := recordHeader + copy(dst[recordHeader:], key)
	return n + copy(dst[n:], row)
}

func (r record) size() int { return recordHeader + int(le.Uint32(r)) + int(le.Uint32(r[4:])) }

func (r record) key() []byte { return r[recordHeader : recordHeader+le.Uint32(r)] }

func (r record) row() batcher.Row {
	end := r.size()
	return batcher.Row(r[recordHeader+le.Uint32(r) : end : end])
}

func compareRecords(a, b record) int {
	if order := bytes.Compare(a.key(), b.key()); order != 0 {
		return order
	}
	return bytes.Compare(a.row(), b.row())
}

// rank is the first 8 bytes of a key as a number, padded with zeros. Keys with
// different ranks order as their ranks do.
func rank(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// Partitions is the number of key ranges.
const Partitions = 256

func partitionOf(rank uint64) int { return int(rank >> 56) }

// entry stands for a record in memory while records are sorted.
type entry struct {
	rank          uint64
	chunk, offset uint32
}

const entrySize = 16

// arena is the chunks that entries point into.
type arena [][]byte

func (a arena) record(e entry) record { return a[e.chunk][e.offset:] }

// prefetch reads a byte from each of the records' first cache lines. The loads do
// not depend on each other, so their misses overlap: Go has no prefetch instruction.
//
// The sum is returned, and the function never inlined, so that the compiler keeps the loads.
//
//go:noinline
func (a arena) prefetch(entries []entry, lines int) (sum byte) {
	for _, e := range entries {
		r := a.record(e)
		for at := min(64*lines, len(r)) - 1; at > 0; at -= 64 {
			sum += r[at]
		}
		sum += r[0]
	}
	return sum
}

// Keys holds the keys of a batch's rows, end to end.
type Keys struct {
	Text []byte
	Ends []int
}

// At returns key i.
func (k *Keys) At(i int) []byte {
	if i == 0 {
		return k.Text[:k.Ends[0]]
	}
	return k.Text[k.Ends[i-1]:k.Ends[i]]
}
