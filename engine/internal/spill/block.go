package spill

import (
	"math/bits"
	"slices"
)

// block is some numbers in no order: the least and the greatest in 8 bytes each, their count in 2,
// and then how far each is from the least, in as few bits as will do. The slice may run on past its end.
type block []byte

const (
	blockNumbers = 256 // what a block should hold; it may hold twice that
	numbersAt    = 18
	blockPadding = 8 // lets the last number be read in one load
)

func (b block) least() int64    { return int64(le.Uint64(b)) }
func (b block) greatest() int64 { return int64(le.Uint64(b[8:])) }
func (b block) count() int      { return int(le.Uint16(b[16:])) }
func (b block) size() int       { return numbersAt + (b.count()*int(b.width())+7)/8 + blockPadding }

func (b block) width() uint {
	if width := bits.Len64(uint64(b.greatest() - b.least())); width <= 56 { // with a shift of 7, that fills a load
		return uint(width)
	}
	return 64
}

func bounds(numbers []int64) (least, greatest int64) {
	least, greatest = numbers[0], numbers[0]
	for _, n := range numbers {
		least, greatest = min(least, n), max(greatest, n)
	}
	return least, greatest
}

func appendBlock(dst []byte, numbers []int64) []byte {
	least, greatest := bounds(numbers)
	start := len(dst)
	dst = le.AppendUint16(le.AppendUint64(le.AppendUint64(dst, uint64(least)), uint64(greatest)), uint16(len(numbers)))
	width, size := block(dst[start:]).width(), block(dst[start:]).size()
	dst = slices.Grow(dst, size)[:start+size]
	out := dst[start+numbersAt:]
	var pending uint64
	var filled uint
	for _, n := range numbers {
		pending |= uint64(n-least) << (filled & 7)
		le.PutUint64(out, pending)
		filled += width
		out, pending, filled = out[filled/8:], pending>>(filled&^7), filled&7
	}
	return dst
}

// unpack writes the numbers from low to high to dst, which has room for all, and returns how many there were.
func (b block) unpack(dst []int64, low, high int64) (count int) {
	least, width, packed := b.least(), b.width(), b[numbersAt:]
	mask, at := uint64(1)<<width-1, uint(0)
	dst = dst[:b.count()]
	for i := range dst {
		dst[i] = least + int64(le.Uint64(packed[at/8:])>>(at&7)&mask)
		at += width
	}
	if low <= least && b.greatest() <= high {
		return len(dst)
	}
	for _, n := range dst {
		if dst[count] = n; uint64(n-low) <= uint64(high-low) {
			count++
		}
	}
	return count
}

// cutBlocks visits groups of the numbers, in rising order of groups, and leaves both slices in disorder.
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
	distribute(spare, numbers, least, uint(max(bits.Len64(uint64(greatest-least))-width, 0)), &ends)
	// Buckets from start to next are small, and wait to share a block.
	var start, next uint32
	for _, end := range ends[:1<<width] {
		if end-start > 3*blockNumbers/2 && next > start {
			visit(spare[start:next])
			start = next
		}
		if next = end; end-start > 3*blockNumbers/2 {
			cutBlocks(spare[start:end], numbers[start:end], visit)
			start = end
		}
	}
	if next > start {
		visit(spare[start:next])
	}
}

const digitBits = 12

// distribute is a stable counting sort by one digit of each number's distance
// from least. Ends must be zeros, and gets where each digit's numbers end.
func distribute(dst, numbers []int64, least int64, shift uint, ends *[1 << digitBits]uint32) {
	digit := func(n int64) uint64 { return uint64(n-least) >> (shift & 63) & (1<<digitBits - 1) }
	// Both loops read four numbers before they write: a virtual machine
	// may forbid a load to overtake a store whose address is not yet known.
	fours, rest := numbers[:len(numbers)&^3], numbers[len(numbers)&^3:]
	for some := fours; len(some) >= 4; some = some[4:] {
		a, b, c, d := &ends[digit(some[0])], &ends[digit(some[1])], &ends[digit(some[2])], &ends[digit(some[3])]
		*a++
		*b++
		*c++
		*d++
	}
	for _, n := range rest {
		ends[digit(n)]++
	}
	var sum uint32
	for i, count := range ends {
		ends[i], sum = sum, sum+count
	}
	place := func(n int64) uint32 {
		next := &ends[digit(n)]
		*next++
		return *next - 1
	}
	for some := fours; len(some) >= 4; some = some[4:] {
		a, b, c, d := some[0], some[1], some[2], some[3]
		i, j, k, l := place(a), place(b), place(c), place(d)
		dst[i], dst[j], dst[k], dst[l] = a, b, c, d
	}
	for _, n := range rest {
		dst[place(n)] = n
	}
}

// sortNumbers sorts by the top two digits, and then each run of numbers that agree in those.
func sortNumbers(numbers, spare []int64) {
	if len(numbers) < 512 {
		slices.Sort(numbers)
		return
	}
	least, greatest := bounds(numbers)
	shift := uint(max(bits.Len64(uint64(greatest-least))-2*digitBits, 0))
	var ends [2][1 << digitBits]uint32
	distribute(spare, numbers, least, shift, &ends[0])
	distribute(numbers, spare, least, shift+digitBits, &ends[1])
	for start := 0; start < len(numbers) && shift > 0; {
		end, top := start+1, uint64(numbers[start]-least)>>shift
		for end < len(numbers) && uint64(numbers[end]-least)>>shift == top {
			end++
		}
		if end > start+1 {
			sortNumbers(numbers[start:end], spare[start:end])
		}
		start = end
	}
}
