package cut

import "golang.org/x/sys/cpu"

// markBlocks fills a word for each whole 64 bytes of text, if it can, and returns how many bytes that was.
func markBlocks(words []uint64, text []byte, char byte) int {
	blocks := len(text) / 64
	if blocks == 0 || !cpu.X86.HasAVX2 {
		return 0
	}
	markAVX2(&words[:blocks][0], &text[0], blocks, char)
	return 64 * blocks
}

//go:noescape
func markAVX2(words *uint64, text *byte, blocks int, char byte)
