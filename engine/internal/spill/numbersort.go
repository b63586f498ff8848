package spill

import (
	"math/bits"
	"slices"
)

const digitBits = 12

// sortNumbers sorts by the top two digits, and then each run of numbers that agree in those.
func sortNumbers(numbers, spare []int64) {
	if len(numbers) < 512 {
		slices.Sort(numbers)
		return
	}
	least, greatest := bounds(numbers)
	shift := uint(max(bits.Len64(uint64(greatest-least))-2*digitBits, 0))
	var ends [2][1 << digitBits]uint32
	sortByDigit(spare, numbers, least, shift, &ends[0])
	sortByDigit(numbers, spare, least, shift+digitBits, &ends[1])
	if shift == 0 {
		return
	}

	for start := 0; start < len(numbers); {
		top := uint64(numbers[start]-least) >> shift
		end := start + 1
		for end < len(numbers) && uint64(numbers[end]-least)>>shift == top {
			end++
		}
		if end > start+1 {
			sortNumbers(numbers[start:end], spare[start:end])
		}
		start = end
	}
}

// sortByDigit is a stable counting sort by one digit of each number's distance
// from least. Ends must be zeros, and gets where each digit's numbers end.
func sortByDigit(dst, numbers []int64, least int64, shift uint, ends *[1 << digitBits]uint32) {
	digit := func(n int64) uint64 { return uint64(n-least) >> (shift & 63) & (1<<digitBits - 1) }

	// Both loops read four numbers before they write: a virtual machine
	// may forbid a load to overtake a store whose address is not yet known.
	fours := numbers[:len(numbers)&^3]
	rest := numbers[len(numbers)&^3:]
	for some := fours; len(some) >= 4; some = some[4:] {
		a := &ends[digit(some[0])]
		b := &ends[digit(some[1])]
		c := &ends[digit(some[2])]
		d := &ends[digit(some[3])]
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
		ends[i] = sum
		sum += count
	}

	place := func(n int64) uint32 {
		next := &ends[digit(n)]
		*next++
		return *next - 1
	}
	for some := fours; len(some) >= 4; some = some[4:] {
		a, b := some[0], some[1]
		c, d := some[2], some[3]
		i := place(a)
		j := place(b)
		k := place(c)
		l := place(d)
		dst[i], dst[j] = a, b
		dst[k], dst[l] = c, d
	}
	for _, n := range rest {
		dst[place(n)] = n
	}
}
