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
	kind      Kind
	hashes    []uint64
	registers *hyperloglog.Sketch
	bitmap    []byte
}

func (h *hashed) denseSize() int {
	if h.kind.Algo == Linear {
		return 1 << h.kind.Precision / 8
	}
	return 1 << h.kind.Precision
}

// isDense reports whether registers or a bitmap have replaced the list of hashes.
func (h *hashed) isDense() bool { return h.registers != nil || h.bitmap != nil }

func (h *hashed) Size() int {
	if h.isDense() {
		return h.denseSize()
	}
	return 8 * cap(h.hashes)
}

func (h *hashed) Add(value []byte) { h.addHash(xxh3.Hash(value)) }

func (h *hashed) addHash(hash uint64) {
	switch {
	case h.registers != nil:
		h.registers.InsertHash(hash)
	case h.bitmap != nil:
		bit := hash >> (64 - h.kind.Precision)
		h.bitmap[bit/8] |= 1 << (bit % 8)
	default:
		h.hashes = append(h.hashes, hash)
		if 8*len(h.hashes) > 2*h.denseSize() {
			h.compact()
		}
	}
}

// compact drops repeated hashes, and gives the hashes up if there are still too many.
func (h *hashed) compact() {
	slices.Sort(h.hashes)
	h.hashes = slices.Compact(h.hashes)
	if 8*len(h.hashes) > h.denseSize() {
		h.makeDense()
	}
}

func (h *hashed) makeDense() {
	if h.isDense() {
		return
	}
	if h.kind.Algo == Linear {
		h.bitmap = make([]byte, h.denseSize())
	} else {
		h.registers, _ = hyperloglog.NewSketch(uint8(h.kind.Precision), false) // NewKind has checked the precision
	}
	for _, hash := range h.hashes {
		h.addHash(hash)
	}
	h.hashes = nil
}

// minClearBits is where linear counting's standard error passes about 3%, and then soon has no bound.
const minClearBits = 16

func (h *hashed) Count() (n int64, saturated bool) {
	h.compact()
	if h.registers != nil {
		return int64(h.registers.Estimate()), false
	}
	if h.bitmap == nil {
		return int64(len(h.hashes)), false
	}

	unset := 0
	for _, b := range h.bitmap {
		unset += bits.OnesCount8(^b)
	}
	size := float64(8 * len(h.bitmap))
	estimate := size * math.Log(size/float64(max(unset, 1)))
	return int64(math.Round(estimate)), unset < minClearBits
}

func (h *hashed) Append(dst []byte) []byte {
	h.compact()
	if h.registers != nil {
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
	format, body := encoded[0], encoded[1:]
	switch {
	case format == formatHashes && len(body)%8 == 0:
		for hash := range slices.Chunk(body, 8) {
			h.addHash(binary.BigEndian.Uint64(hash))
		}
	case format == formatLinear && h.kind.Algo == Linear && len(body) == h.denseSize():
		h.makeDense()
		for i, b := range body {
			h.bitmap[i] |= b
		}
	case format == formatHLL && h.kind.Algo == HLL:
		h.makeDense()
		var other hyperloglog.Sketch
		if err := other.UnmarshalBinary(body); err != nil {
			return errors.Join(errDamaged, err)
		}
		if err := h.registers.Merge(&other); err != nil {
			return errors.Join(errDamaged, err)
		}
	default:
		return errDamaged
	}
	return nil
}
