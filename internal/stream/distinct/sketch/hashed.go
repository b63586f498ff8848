package sketch

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"
)

// hashed is HLL or Linear. It keeps the hashes themselves while they take less room than
// its registers or bits would. That makes a small window cheap, and its count exact.
type hashed struct {
	Kind
	hashes    []uint64
	registers *hyperloglog.Sketch
	bitmap    []byte
}

func (h *hashed) fullSize() int {
	if h.Algo == Linear {
		return 1 << h.Precision / 8
	}
	return 1 << h.Precision
}

func (h *hashed) isFull() bool { return h.registers != nil || h.bitmap != nil }

func (h *hashed) Size() int {
	if h.isFull() {
		return h.fullSize()
	}
	return 8 * cap(h.hashes)
}

func (h *hashed) Add(value []byte) { h.addHash(xxh3.Hash(value)) }

func (h *hashed) addHash(hash uint64) {
	switch {
	case h.registers != nil:
		h.registers.InsertHash(hash)
	case h.bitmap != nil:
		bit := hash >> (64 - h.Precision)
		h.bitmap[bit/8] |= 1 << (bit % 8)
	default:
		if h.hashes = append(h.hashes, hash); 8*len(h.hashes) > 2*h.fullSize() {
			h.tidy()
		}
	}
}

// tidy drops repeated hashes, and gives the hashes up if there are still too many.
func (h *hashed) tidy() {
	slices.Sort(h.hashes)
	if h.hashes = slices.Compact(h.hashes); 8*len(h.hashes) > h.fullSize() {
		h.fill()
	}
}

func (h *hashed) fill() {
	switch {
	case h.isFull():
	case h.Algo == Linear:
		h.bitmap = make([]byte, h.fullSize())
	default:
		h.registers, _ = hyperloglog.NewSketch(uint8(h.Precision), false) // NewKind has checked the precision
	}
	for _, hash := range h.hashes {
		h.addHash(hash)
	}
	h.hashes = nil
}

// minClearBits is where linear counting's standard error passes about 3%, and then soon has no bound.
const minClearBits = 16

func (h *hashed) Count() (n int64, saturated bool) {
	if h.tidy(); h.registers != nil {
		return int64(h.registers.Estimate()), false
	}
	if h.bitmap == nil {
		return int64(len(h.hashes)), false
	}
	size, unset := float64(8*len(h.bitmap)), 0
	for _, b := range h.bitmap {
		unset += bits.OnesCount8(^b)
	}
	return int64(math.Round(size * math.Log(size/float64(max(unset, 1))))), unset < minClearBits
}

func (h *hashed) Append(dst []byte) []byte {
	if h.tidy(); h.registers != nil {
		dst, _ = h.registers.AppendBinary(append(dst, formatHLL)) // it fails only without a precision
		return dst
	}
	if h.bitmap != nil {
		return append(append(dst, formatLinear), h.bitmap...)
	}
	dst = append(dst, formatHashes)
	for _, hash := range h.hashes {
		dst = binary.BigEndian.AppendUint64(dst, hash)
	}
	return dst
}

func (h *hashed) Split(visit func(int, []byte)) { visit(0, h.Append(nil)) }

func (h *hashed) Merge(encoded []byte) error {
	if len(encoded) == 0 {
		return errDamaged
	}
	switch format, body := encoded[0], encoded[1:]; {
	case format == formatHashes && len(body)%8 == 0:
		for hash := range slices.Chunk(body, 8) {
			h.addHash(binary.BigEndian.Uint64(hash))
		}
	case format == formatLinear && h.Algo == Linear && len(body) == h.fullSize():
		h.fill()
		for i, b := range body {
			h.bitmap[i] |= b
		}
	case format == formatHLL && h.Algo == HLL:
		h.fill()
		var other hyperloglog.Sketch
		if err := errors.Join(other.UnmarshalBinary(body), h.registers.Merge(&other)); err != nil {
			return errors.Join(errDamaged, err)
		}
	default:
		return errDamaged
	}
	return nil
}
