package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
)

func (b *bench) duckdb(statements string) *exec.Cmd {
	script := fmt.Sprintf("SET temp_directory = '%s/duck'; %s", b.folder, statements)
	return exec.Command("duckdb", "-csv", "-noheader", "-c", script)
}

// outputs returns the paths for the loader's output and for DuckDB's.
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

// queries times a filtered count, the count of a join, and a join written out in the feed's order.
func (b *bench) queries() {
	const (
		sideSQL = "COPY (SELECT sku, max(stock) AS sold FROM '%s' GROUP BY 1 ORDER BY hash(sku) LIMIT %d) " +
			"TO '/dev/stdout' (HEADER)"
		countSQL       = "SELECT count(*) FROM '%s' WHERE price > 500"
		joinedCountSQL = "SELECT count(*) FROM '%s' JOIN '%s' USING (sku)"
		joinSQL        = "COPY (FROM read_csv('%s', all_varchar = true) JOIN '%s' USING (sku)) TO '%s' (HEADER)"
	)
	feed := b.feed(*rows, 1)
	side := filepath.Join(b.folder, "side.csv")
	b.measureTo(side, b.duckdb(fmt.Sprintf(sideSQL, feed, *rows/2)))

	ours, theirs := b.outputs()
	b.repeat(func(s *series) {
		ourCost := b.measureTo(ours, loaderCommand("count", feed, "--filter", "price > 500"))
		theirCost := b.measureTo(theirs, b.duckdb(fmt.Sprintf(countSQL, feed)))
		b.compare(s, "count", ourCost, theirCost)

		ourCost = b.measureTo(ours, loaderCommand("count", feed, "--join", side, "--on", "sku"))
		theirCost = b.measureTo(theirs, b.duckdb(fmt.Sprintf(joinedCountSQL, feed, side)))
		b.compare(s, "count of a join", ourCost, theirCost)

		ourCost = b.measureTo(ours, loaderCommand("print", feed, "--join", side, "--on", "sku"))
		theirCost = b.measure(b.duckdb(fmt.Sprintf(joinSQL, feed, side, theirs)), 0)
		for _, path := range []string{ours, theirs} { // DuckDB keeps no order
			b.measure(loaderCommand("sort", path, "--format", "csv", "-o", path), 0)
		}
		b.compare(s, "join", ourCost, theirCost)
	})
}
