// Package digits reads eight decimal digits at once, from a little-endian word of text that has been XORed with Zeros.
package digits

const ones = 0x0101010101010101

// Zeros is the text 00000000.
const Zeros = '0' * ones

// Others returns 0 if the word is all digits. Otherwise its lowest set bit is the top bit of the first other byte.
func Others(word uint64) uint64 { return (word | (word + 0x76*ones)) & (0x80 * ones) }

// Eight returns the number that a word of eight digits spells. It joins them into pairs, then fours, then all eight.
func Eight(word uint64) uint64 {
	word = word * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}
