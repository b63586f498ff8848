// Package spill sorts any number of keyed rows in bounded memory. Rows are held
// in memory while a shared budget lasts, and otherwise written to disk as sorted
// runs and merged.
//
// Rows are ordered by key, then by their own bytes, which start with their
// position in the input. The first byte of the key picks one of 256 partitions,
// so partitions are key ranges that can be sorted and read independently.
package spill
