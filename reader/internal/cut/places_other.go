//go:build !amd64

package cut

func markBlocks([]uint64, []byte, byte) int { return 0 }
