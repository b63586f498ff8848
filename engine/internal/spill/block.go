package spill

import (
	"math/bits"
	"slices"
)

// block is a packed, unordered group of numbers. Its header has the least and the greatest in 8 bytes each, and their
// count in 2. Then comes each number's distance from the least, in as few bits as hold the largest distance.
// The slice may run on past the block's end.
type block []byte

const (
	blockNumbers = 256 // what a block should hold; it may hold twice that
	numbersAt    = 18  // the size of the header
	blockPadding = 8   // lets the last number be read in one load
)

func (b block) least() int64    { return int64(le.Uint64(b)) }
func (b block) greatest() int64 { return int64(le.Uint64(b[8:])) }
func (b block) count() int      { return int(le.Uint16(b[16:])) }
func (b block) size() int       { return numbersAt + (b.count()*int(b.width())+7)/8 + blockPadding }

// width returns the bits that each number takes. A number may start 7 bits into a byte, so one of more than
// 56 bits gets all 64, to be read in one load.
func (b block) width() uint {
	if width := bits.Len64(uint64(b.greatest() - b.least())); width <= 56 {
		return uint(width)
	}
	return 64
}

func bounds(numbers []int64) (least, greatest int64) {
	least, greatest = numbers[0], numbers[0]
	for _, n := range numbers {
		least = min(least, n)
		greatest = max(greatest, n)
	}
	return least, greatest
}

func appendBlock(dst []byte, numbers []int64) []byte {
	least, greatest := bounds(numbers)
	start := len(dst)
	dst = le.AppendUint64(dst, uint64(least))
	dst = le.AppendUint64(dst, uint64(greatest))
	dst = le.AppendUint16(dst, uint16(len(numbers)))

	header := block(dst[start:])
	width := header.width()
	size := header.size()
	dst = slices.Grow(dst, size)[:start+size]

	out := dst[start+numbersAt:]
	var pending uint64 // the bits that do not fill a byte yet
	var filled uint    // how many of them there are
	for _, n := range numbers {
		pending |= uint64(n-least) << (filled & 7)
		le.PutUint64(out, pending)
		filled += width
		out = out[filled/8:]
		pending >>= filled &^ 7
		filled &= 7
	}
	return dst
}

// unpack writes the numbers that lie between low and high, inclusive, to dst, and returns how many there are.
// Dst must have room for all of the block's numbers.
func (b block) unpack(dst []int64, low, high int64) int {
	least := b.least()
	width := b.width()
	packed := b[numbersAt:]
	mask := uint64(1)<<width - 1

	dst = dst[:b.count()]
	var bit uint
	for i := range dst {
		dst[i] = least + int64(le.Uint64(packed[bit/8:])>>(bit&7)&mask)
		bit += width
	}
	if low <= least && b.greatest() <= high {
		return len(dst)
	}

	count := 0
	for _, n := range dst {
		dst[count] = n // storing every number spares a branch that could not be predicted
		if uint64(n-low) <= uint64(high-low) {
			count++
		}
	}
	return count
}

// cutBlocks divides numbers into groups that each fit a block, and visits the groups in ascending order.
// It overwrites both slices.
func cutBlocks(numbers, spare []int64, visit func([]int64)) {
	if len(numbers) == 0 {
		return
	}
	least, greatest := bounds(numbers)
	if len(numbers) <= 2*blockNumbers || least == greatest {
		for some := range slices.Chunk(numbers, 2*blockNumbers) {
			visit(some)
		}
		return
	}

	const maxWidth = 11 // more streams of writes than this thrash the cache
	width := bits.Len(uint(len(numbers) / blockNumbers))
	if width > maxWidth {
		width = (width + 1) / 2
	}
	var ends [1 << digitBits]uint32
	shift := uint(max(bits.Len64(uint64(greatest-least))-width, 0))
	sortByDigit(spare, numbers, least, shift, &ends)

	// Buckets from start to next are small, and wait to share a block.
	const maxShared = 3 * blockNumbers / 2
	var start, next uint32
	for _, end := range ends[:1<<width] {
		if end-start > maxShared && next > start {
			visit(spare[start:next])
			start = next
		}
		next = end
		if end-start > maxShared {
			cutBlocks(spare[start:end], numbers[start:end], visit)
			start = end
		}
	}
	if next > start {
		visit(spare[start:next])
	}
}
