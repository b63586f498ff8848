package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

func (b *bench) duckdb(statements string) *exec.Cmd {
	return exec.Command("duckdb", "-csv", "-noheader", "-c", fmt.Sprintf("SET temp_directory = '%s/duck'; %s", b.folder, statements))
}

// into measures a command whose output goes to a file.
func (b *bench) into(path string, cmd *exec.Cmd) cost {
	out, err := os.Create(path)
	if err != nil {
		b.fail(err)
		return cost{}
	}
	defer func() { b.fail(out.Close()) }()
	cmd.Stdout = out
	return b.measure(cmd, 0)
}

func (b *bench) outputs() (ours, theirs string) {
	return filepath.Join(b.folder, "ours"), filepath.Join(b.folder, "theirs")
}

// compare records two costs, and checks that the outputs are the same.
func (b *bench) compare(s *series, name string, ours, theirs cost) {
	if first, second := b.outputs(); b.err == nil && exec.Command("cmp", first, second).Run() != nil {
		b.fail(fmt.Errorf("%s: the outputs differ", name))
	}
	s.addCost(name+": loader", ours)
	s.addCost(name+": DuckDB", theirs)
	s.add(name+": times as fast", theirs.seconds/ours.seconds)
}

// queries times a filtered count, and a join written out in the feed's order.
func (b *bench) queries() {
	feed, side := b.feed(*rows, 1), filepath.Join(b.folder, "side.csv")
	ours, theirs := b.outputs()
	b.into(side, b.duckdb(fmt.Sprintf("COPY (SELECT sku, max(stock) AS sold FROM '%s' GROUP BY 1 ORDER BY hash(sku) LIMIT %d) TO '/dev/stdout' (HEADER)", feed, *rows/2)))
	b.repeat(func(s *series) {
		b.compare(s, "count", b.into(ours, exec.Command(*loader, "count", feed, "--filter", "price > 500")),
			b.into(theirs, b.duckdb(fmt.Sprintf("SELECT count(*) FROM '%s' WHERE price > 500", feed))))

		our := b.into(ours, exec.Command(*loader, "print", feed, "--join", side, "--on", "sku"))
		their := b.measure(b.duckdb(fmt.Sprintf("COPY (FROM read_csv('%s', all_varchar = true) JOIN '%s' USING (sku)) TO '%s' (HEADER)", feed, side, theirs)), 0)
		for _, path := range []string{ours, theirs} { // DuckDB keeps no order
			b.measure(exec.Command(*loader, "sort", path, "--format", "csv", "-o", path), 0)
		}
		b.compare(s, "join", our, their)
	})
}

// sort times a sort of random 32-bit integers, text to text.
func (b *bench) sort() {
	input := filepath.Join(b.folder, "integers")
	want := b.writeIntegers(input)
	ours, theirs := b.outputs()
	b.repeat(func(s *series) {
		_, _ = os.Remove(ours), os.Remove(theirs)
		our := b.measure(exec.Command(*loader, "sort", input, "--numeric", "--memory", *memory, "-o", ours), 0)
		if *alone {
			s.addCost("sort", our)
			b.checkSorted(ours, want)
			return
		}
		their := b.measure(b.duckdb(fmt.Sprintf(
			"SET memory_limit = '%s'; COPY (FROM read_csv('%s', columns = {n: 'INTEGER'}, header = false) ORDER BY n) TO '%s' (HEADER false)",
			*memory, input, theirs)), 0)
		b.compare(s, "sort with -o, synced", our, their)
		_ = os.Remove(ours)
		b.compare(s, "sort with >, not synced", b.into(ours, exec.Command(*loader, "sort", input, "--numeric", "--memory", *memory)), their)
	})
}

// mix is summed over some integers, to stand for them in any order.
func mix(n int64) uint64 {
	x := (uint64(n) + 1) * 0x9E3779B97F4A7C15
	return (x ^ x>>32) * 0xD6E8FEB86659FD93
}

func (b *bench) writeIntegers(path string) (sum uint64) {
	file, err := os.Create(path)
	if err != nil {
		b.fail(err)
		return 0
	}
	out, r := bufio.NewWriterSize(file, 1<<20), rand.NewPCG(1, 0)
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
	lines, last := bufio.NewScanner(file), -1<<31
	lines.Buffer(make([]byte, 1<<20), 1<<20)
	for lines.Scan() {
		n, err := strconv.Atoi(string(lines.Bytes()))
		if err != nil || n < last {
			b.fail(fmt.Errorf("%q follows %d", lines.Bytes(), last))
			return
		}
		last, want = n, want-mix(int64(n))
	}
	if b.fail(lines.Err()); want != 0 {
		b.fail(fmt.Errorf("%s has other integers than its input", path))
	}
}
