package sorting

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"

	"github.com/loader/loader/internal/platform/digits"
)

const (
	// maxDigits is the longest integer that always fits in an int64.
	maxDigits = 18
	// lookahead is how many bytes parseLines may read from the start of a line, however short the line is.
	lookahead = 32
)

var (
	powersOfTen = [8]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7}
	tailPadding = bytes.Repeat([]byte("\n"), lookahead)
)

// parseIntegers appends a number for each line of text. It reports false unless every line is empty, or is an integer
// of at most maxDigits digits in its shortest spelling.
func parseIntegers(numbers []int64, text []byte) ([]int64, bool) {
	numbers, used := parseLines(numbers, text, len(text)-lookahead)
	if used < 0 {
		return numbers, false
	}

	// The last few lines are parsed from a copy that has room to look ahead.
	var tail [2 * lookahead]byte
	length := copy(tail[:], text[used:])
	copy(tail[length:], tailPadding)
	numbers, used = parseLines(numbers, tail[:], length)
	return numbers, used >= 0
}

// parseLines reads the lines that start before limit, and returns where it got to, or -1 at a line that is no plain
// integer. It has no branch on a number's sign or last digits, which could not be predicted.
func parseLines(numbers []int64, text []byte, limit int) ([]int64, int) {
	at := 0
	for at < limit {
		line := (*[lookahead]byte)(text[at:])
		sign := 0 // the length of the minus sign
		if line[0] == '-' {
			sign = 1
		}

		// Whole words of eight digits come first.
		var value uint64
		end := sign
		word := binary.LittleEndian.Uint64(line[end:]) ^ digits.Zeros
		for digits.Others(word) == 0 {
			value = value*1e8 + digits.Eight(word)
			end += 8
			if end > 17 { // This is a third word, so there are too many digits.
				return numbers, -1
			}
			word = binary.LittleEndian.Uint64(line[end:]) ^ digits.Zeros
		}

		// The digits of the last word are shifted to its end. The masks spare a bounds check and a check of the shift.
		count := bits.TrailingZeros64(digits.Others(word)) / 8 & 7
		value = value*powersOfTen[count] + digits.Eight(word<<8<<((56-8*count)&63))
		end += count
		n := (int64(value) ^ -int64(sign)) + int64(sign) // This negates the value if there is a sign.

		if line[sign] == '0' && end > 1 || end-sign > maxDigits {
			return numbers, -1
		}
		if end == sign { // With no digits, the line has to end at once.
			n = emptyLine
			end = 0
		}
		if line[end] != '\n' {
			if line[end] != '\r' || line[end+1] != '\n' {
				return numbers, -1
			}
			end++
		}
		numbers = append(numbers, n)
		at += end + 1
	}
	return numbers, at
}

func appendInteger(dst []byte, n int64) []byte {
	if n == emptyLine {
		return dst
	}
	return strconv.AppendInt(dst, n, 10)
}

// digitPairs spells the numbers from 00 to 99.
const digitPairs = "00010203040506070809101112131415161718192021222324" +
	"25262728293031323334353637383940414243444546474849" +
	"50515253545556575859606162636465666768697071727374" +
	"75767778798081828384858687888990919293949596979899"

// formatIntegers appends a line for each number. It formats all but the last four digits only when they change, which
// in sorted numbers is seldom.
func formatIntegers(dst []byte, numbers []int64, lineEnd string) []byte {
	var (
		prefix       int64 // the last number without its last four digits
		prefixText   [16]byte
		prefixLength int
		ending       [2]byte
	)
	endLength := copy(ending[:], lineEnd)

	for _, n := range numbers {
		if n/10000 == 0 || n == emptyLine {
			dst = appendInteger(dst, n)
			dst = append(dst, lineEnd...)
			continue
		}
		if n/10000 != prefix {
			prefix = n / 10000
			prefixLength = len(strconv.AppendInt(prefixText[:0], prefix, 10))
		}
		lastFour := uint32(max(n-prefix*10000, prefix*10000-n))
		high := lastFour / 100 * 2
		low := lastFour % 100 * 2

		// Arrays of fixed sizes are written whole, with no bounds checks. The next line overwrites what is too much.
		dst = slices.Grow(dst, 32)
		line := (*[32]byte)(dst[len(dst):cap(dst)])
		*(*[16]byte)(line[:]) = prefixText
		tail := (*[6]byte)(line[prefixLength&15:])
		tail[0] = digitPairs[high]
		tail[1] = digitPairs[high+1]
		tail[2] = digitPairs[low]
		tail[3] = digitPairs[low+1]
		tail[4] = ending[0]
		tail[5] = ending[1]
		dst = dst[:len(dst)+prefixLength+4+endLength]
	}
	return dst
}
