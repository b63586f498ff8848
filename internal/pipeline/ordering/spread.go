package ordering

import (
	"math/bits"
	"slices"
)

// spread stretches the first 8 bytes of keys so that a sample of them covers the
// engine's partitions, which go by the first byte. It keeps their order, so a poor
// sample costs only speed. Keys outside the sample's range go in the two end partitions.
type spread struct {
	low, span uint64
	shift     uint
	active    bool
}

// head returns the first 8 bytes of a key as a number, padded with zeros.
func head(key []byte) uint64 {
	if len(key) >= 8 {
		return be.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return be.Uint64(padded[:])
}

// newSpread returns the spread for keys like these.
func newSpread(sample [][]byte) spread {
	if len(sample) == 0 {
		return spread{}
	}
	heads := make([]uint64, len(sample))
	for i, key := range sample {
		heads[i] = head(key)
	}
	slices.Sort(heads)

	// A few blanks or wild values must not set the range.
	outliers := len(heads) / 64
	low := heads[outliers]
	high := heads[len(heads)-1-outliers]
	margin := (high - low) / 16
	low -= min(margin, low)
	high += min(margin, ^high)

	s := spread{low: low, span: high - low, shift: uint(min(bits.LeadingZeros64(high-low), 63))}
	if s.span<<s.shift >= 254<<56 { // the two end partitions are for the keys outside the range
		s.shift--
	}
	s.active = s.shift < 64
	return s
}

// apply spreads the key that is keys[start:].
func (s spread) apply(keys []byte, start int) []byte {
	first := head(keys[start:])
	switch {
	case !s.active:
		return keys
	case first < s.low:
		return slices.Insert(keys, start, 0)
	case first-s.low > s.span:
		return slices.Insert(keys, start, 0xff)
	case len(keys) < start+8:
		keys = append(keys, make([]byte, start+8-len(keys))...)
	}
	be.PutUint64(keys[start:], 1<<56+(first-s.low)<<s.shift)
	return keys
}

// originalHead returns the first 8 bytes that a key of at least that length had before apply.
func (s spread) originalHead(key []byte) uint64 {
	switch {
	case !s.active:
		return be.Uint64(key)
	case key[0] == 0 || key[0] == 0xff:
		return be.Uint64(key[1:])
	default:
		return (be.Uint64(key)-1<<56)>>s.shift + s.low
	}
}
