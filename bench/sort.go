package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
)

// sort times a sort of random 32-bit integers, text to text.
func (b *bench) sort() {
	const sortSQL = "SET memory_limit = '%s'; " +
		"COPY (FROM read_csv('%s', columns = {n: 'INTEGER'}, header = false) ORDER BY n) TO '%s' (HEADER false)"
	input := filepath.Join(b.folder, "integers")
	checksum := b.writeIntegers(input)

	ours, theirs := b.outputs()
	b.repeat(func(s *series) {
		_ = os.Remove(ours)
		_ = os.Remove(theirs)
		ourCost := b.measure(loaderCommand("sort", input, "--numeric", "--memory", *memory, "-o", ours), 0)
		if *alone {
			s.addCost("sort", ourCost)
			b.checkSorted(ours, checksum)
			return
		}

		theirCost := b.measure(b.duckdb(fmt.Sprintf(sortSQL, *memory, input, theirs)), 0)
		b.compare(s, "sort with -o, synced", ourCost, theirCost)

		_ = os.Remove(ours)
		ourCost = b.measureTo(ours, loaderCommand("sort", input, "--numeric", "--memory", *memory))
		b.compare(s, "sort with >, not synced", ourCost, theirCost)
	})
}

// mix hashes an integer. The sum of such hashes is a checksum that does not depend on order.
func mix(n int64) uint64 {
	x := (uint64(n) + 1) * 0x9E3779B97F4A7C15
	return (x ^ x>>32) * 0xD6E8FEB86659FD93
}

// writeIntegers writes the input of the sort, and returns its checksum.
func (b *bench) writeIntegers(path string) (sum uint64) {
	file, err := os.Create(path)
	if err != nil {
		b.fail(err)
		return 0
	}
	out := bufio.NewWriterSize(file, 1<<20)
	r := rand.NewPCG(1, 0)
	for range *integers {
		n := int64(int32(r.Uint64()))
		sum += mix(n)
		_, _ = out.Write(append(strconv.AppendInt(out.AvailableBuffer(), n, 10), '\n')) // Flush returns any error
	}
	b.fail(out.Flush())
	b.fail(file.Close())
	return sum
}

func (b *bench) checkSorted(path string, want uint64) {
	file, err := os.Open(path)
	if err != nil {
		b.fail(err)
		return
	}
	defer func() { _ = file.Close() }()

	lines := bufio.NewScanner(file)
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	last := math.MinInt32
	var sum uint64
	for lines.Scan() {
		n, err := strconv.Atoi(string(lines.Bytes()))
		if err != nil || n < last {
			b.fail(fmt.Errorf("%q follows %d", lines.Bytes(), last))
			return
		}
		last = n
		sum += mix(int64(n))
	}
	b.fail(lines.Err())
	if sum != want {
		b.fail(fmt.Errorf("%s has other integers than its input", path))
	}
}
