package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/loader/loader/internal/testenv/testdb"
)

// contents sums a table up, to check that the loader and its peer agree.
const contents = `SELECT count(*), sum(length(name) + length(description)), sum(stock),
	sum(CAST(round(price * 100) AS BIGINT) * length(sku)) FROM products`

// peer measures the hand-tuned SQL for a job.
func (b *bench) peer(job, feed string) cost {
	script := fmt.Sprintf("bench/peers/%s-%s.sql", b.kind, job)
	cmd := exec.Command("sqlite3", "-bail", b.url, ".read "+script)
	if b.kind == testdb.Postgres {
		cmd = exec.Command("psql", "-Xq", b.url, "-f", script)
	}
	input, err := os.Open(feed)
	if err != nil {
		b.fail(err)
		return cost{}
	}
	defer func() { _ = input.Close() }()
	cmd.Stdin = input
	return b.measure(cmd, 0)
}

// race times the loader and the hand-tuned SQL in turns.
func (b *bench) race() {
	jobs := []string{"first", "reload"}
	feeds := []string{b.feed(*rows, 1), b.feed(*rows, 2)}
	few := b.file("few.csv", "go run ./bench/feedgen -rows 18 -seed 2")
	b.repeat(func(s *series) {
		var theirs, ours [2]cost
		var want [2]string
		b.reset()
		for i, job := range jobs {
			theirs[i] = b.peer(job, feeds[i])
			want[i] = b.sql(contents)
		}

		b.reset()
		for i, job := range jobs {
			ours[i] = b.load(feeds[i], 0)
			if b.sql(contents) != want[i] {
				b.fail(fmt.Errorf("the tables differ after the %s load", job))
			}
			s.addCost(job+": loader", ours[i])
			s.add(job+": hand-tuned SQL, seconds", theirs[i].seconds)
			s.add(job+": times as fast", theirs[i].seconds/ours[i].seconds)
		}

		small := b.load(few, 0)
		s.add("18 rows, seconds", small.seconds)
		s.add("18 rows: first load / this", ours[0].seconds/small.seconds)

		b.reset()
		b.load(feeds[0], 0)
		s.add("reload as sync / as merge", b.load(feeds[1], 0, "--mode", "sync").seconds/ours[1].seconds)
		s.add("first load of a second table, seconds", b.load(feeds[0], 0, "--table", "second").seconds)
	})
}

// memory loads the feed and one ten times as long in 128 MB.
func (b *bench) memory() {
	b.repeat(func(s *series) {
		var costs [2][2]cost
		for i, count := range []int{*rows, 10 * *rows} {
			b.reset()
			for day, job := range []string{"first", "reload"} {
				costs[i][day] = b.load(b.feed(count, day+1), 0, "--memory", "128MB")
				s.addCost(fmt.Sprintf("%s, %d rows", job, count), costs[i][day])
			}
		}
		s.add("first: ten times the rows / once", costs[1][0].seconds/costs[0][0].seconds)
		s.add("reload: ten times the rows / once", costs[1][1].seconds/costs[0][1].seconds)
	})
}

// limits times the refusal of large inputs that break a limit, and files of nothing but bad rows.
func (b *bench) limits() {
	const gigabyte = " | head -c 1000000000"
	tooLarge := []struct{ name, command string }{
		{"unclosed quote in 1 GB", `printf 'sku,v\na,"open\n'; yes k,v` + gigabyte},
		{"one line of 1 GB", `yes | tr -d '\n'` + gigabyte},
		{"a million columns", `seq -s, -f c%.0f 1000000; seq -s, 1000000`},
		{"a new JSON key on each line", `seq -f '{"k%.0f":1}' 5000000`},
		{"JSON nested a million deep", `printf '{"v":'; yes [ | head -1000000 | tr -d '\n'`},
	}
	b.repeat(func(s *series) {
		for i, input := range tooLarge {
			b.reset()
			path := b.file(fmt.Sprint("large", i), input.command)
			s.addCost(input.name, b.load(path, 1, "--memory", "128MB"))
		}
		for _, count := range []int{*rows / 4, *rows} {
			bad := b.file(fmt.Sprint("bad", count), fmt.Sprintf(`echo sku,v; echo a,b; seq -f '"k%%.0f" x,v' %d`, count))
			b.reset()
			s.addCost(fmt.Sprint(count, " bad rows, refused"), b.load(bad, 4, "--memory", "128MB"))
			s.addCost(fmt.Sprint(count, " bad rows, kept"), b.load(bad, 3, "--memory", "128MB", "--max-rejects", "100%"))
		}
	})
}

// stages times a first load with two maps and a filter, which keeps every row, beside a plain one.
func (b *bench) stages() {
	feed := b.feed(*rows, 1)
	b.repeat(func(s *series) {
		b.reset()
		plain := b.load(feed, 0)
		b.reset()
		staged := b.load(feed, 0,
			"--map", "price=round(price * 1.19, 2)",
			"--map", "name=upper(name)",
			"--filter", "stock >= 0",
		)
		s.add("plain, seconds", plain.seconds)
		s.add("with stages / plain", staged.seconds/plain.seconds)
	})
}
