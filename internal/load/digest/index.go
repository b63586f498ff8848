package digest

import "math/bits"

// entry is one stored row in the index: 28 bits of its key's hash, its state, and 32 bits of its digest.
// It is 0 in a free slot.
type entry uint64

const (
	stateShift = 32
	keyShift   = 36
	stateMask  = 1<<(keyShift-stateShift) - 1
)

func (e *entry) state() state { return state(*e >> stateShift & stateMask) }

func (e *entry) setState(s state) { *e = *e&^(stateMask<<stateShift) | entry(s)<<stateShift }

// index is a hash table with linear probing. A large one takes about 9 bytes a row.
type index struct {
	slots []uint64
	// room is how many more entries it takes. Rows that come after those are simply never recognised.
	room int
	// rowMask has the bits of a digest's Row that an entry keeps.
	rowMask uint32
	// touched keeps the compiler from dropping the loads of prefetch.
	touched uint64
}

// The index is filled to at most this fraction. Fuller, a search for a new key would get long.
const (
	fullSlots = 9
	allSlots  = 10
)

// spareSlots is how large an index may grow only to be half empty, which makes searches twice as fast.
const spareSlots = 4 << 20

func slotsFor(rows int64) int {
	return int(max(rows*allSlots/fullSlots, min(2*rows, spareSlots))) + allSlots
}

func newIndex(slots []uint64, rowMask uint32) *index {
	return &index{slots: slots, room: len(slots) * fullSlots / allSlots, rowMask: rowMask}
}

// home takes the bits that the entry does not keep. They are also not those by which the loader's tables are ordered,
// so the first rows of a scan are spread over all the slots.
func (x *index) home(key uint64) int {
	slot, _ := bits.Mul64(key<<(64-keyShift), uint64(len(x.slots)))
	return int(slot)
}

// find returns the slot of a key, or the free one in which it would go.
func (x *index) find(key uint64) *entry {
	for i := x.home(key); ; i++ {
		if i == len(x.slots) {
			i = 0
		}
		e := (*entry)(&x.slots[i])
		if *e == 0 || (uint64(*e)^key)>>keyShift == 0 {
			return e
		}
	}
}

func (x *index) add(d Digest) {
	e := x.find(d.Key)
	switch {
	case *e != 0:
		e.setState(ambiguous)
	case x.room > 0:
		x.room--
		*e = entry(d.Key>>keyShift<<keyShift | uint64(uint32(d.Row)&x.rowMask))
		e.setState(unseen)
	}
}

func (x *index) matches(e entry, d Digest) bool { return uint32(e) == uint32(d.Row)&x.rowMask }

// prefetch reads the slots of some keys. These loads overlap, where those of find would each wait for memory.
func (x *index) prefetch(digests []Digest) {
	var sum uint64
	for _, d := range digests {
		sum += x.slots[x.home(d.Key)]
	}
	x.touched = sum
}
