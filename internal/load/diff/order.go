package diff

import (
	"encoding/binary"
	"math/bits"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/load/plan"
	"github.com/loader/loader/internal/pipeline/ordering"
	"github.com/loader/loader/sink"
)

// Changes are written in three passes. Patches go first, while their rows are as they were read. Deletes come before
// the other writes, since they may free a unique value.
const (
	patchPass = iota
	deletePass
	writePass
)

// ownKeys is how many unique keys the loader gives its own table: the id and the run's key.
const ownKeys = 2

// writeOrder puts patches in the order in which their rows are stored. It puts inserts and other updates in line order,
// or in the faster id order where no constraint can tell.
func writeOrder(p *plan.Plan) engine.Keyer {
	byID := p.Strategy.IDs == plan.HashedIDs && len(p.Definition.Keys) <= ownKeys
	parts := len(p.Definition.Locator)
	key := func(dst []byte, row batcher.Row) []byte {
		c := change.Packed(row)
		switch op := c.Op(); {
		case op == sink.Delete:
			return appendLocator(dst, deletePass, c, parts)
		case c.IsPatch() && c.Version().Missing():
			return appendLocator(dst, patchPass, c, parts)
		case c.IsPatch():
			return appendPlace(dst, patchPass, placeOf(c.Version().Data()))
		case !byID:
			return appendPlace(dst, writePass, uint64(row.Order()))
		case op == sink.Insert:
			return appendPlace(dst, writePass, c.Value(p.System.ID).Bits)
		default:
			return appendPlace(dst, writePass, c.Locator(0).Bits)
		}
	}
	return func(*batcher.Schema) engine.KeyFunc { return key }
}

// placeOf returns the start of a version, as a number.
func placeOf(version []byte) uint64 {
	const significant = 6
	var place uint64
	for _, b := range version[:min(len(version), significant)] {
		place = place<<8 | uint64(b)
	}
	return place
}

func appendLocator(dst []byte, pass int, c change.Packed, parts int) []byte {
	dst = appendPlace(dst, pass, c.Locator(0).Bits)
	dst = ordering.AppendText(dst, c.Locator(0).Data())
	for part := 1; part < parts; part++ {
		v := c.Locator(part)
		dst = binary.BigEndian.AppendUint64(dst, v.Bits)
		dst = ordering.AppendText(dst, v.Data())
	}
	return dst
}

// A key's first byte picks the partition in which it is sorted. Each pass has bands of them.
const (
	// Places up to 2^smallBits share one band. From there to 2^largeBits, each power of two has two.
	smallBits = 14
	largeBits = 46
	// Places beyond are hashes, and have this many bands.
	hashBands    = 16
	bandsPerPass = 1 + 2*(largeBits-smallBits) + hashBands
)

// appendPlace appends a key that orders by pass and then by place, and spreads places of any size over partitions.
func appendPlace(dst []byte, pass int, place uint64) []byte {
	band := 0
	switch length := bits.Len64(place); {
	case length > largeBits:
		band = bandsPerPass - hashBands + int(place>>60)
	case length > smallBits:
		band = 1 + 2*(length-smallBits-1) + int(place>>(length-2)&1)
	}
	return binary.BigEndian.AppendUint64(append(dst, byte(pass*bandsPerPass+band)), place)
}
