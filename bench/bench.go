package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/loader/loader/internal/testenv/testdb"
)

// bench runs commands on one database. Its first error sticks, and nothing runs after it.
type bench struct {
	folder, kind, url string
	restart           func(crash bool) error // the server, if it can be
	err               error
}

func (b *bench) fail(err error) { b.err = cmp.Or(b.err, err) }

const schema = "loader_bench"

func (b *bench) open(kind string) (stop func()) {
	if b.kind, b.url = kind, filepath.Join(b.folder, "bench.db"); kind == testdb.SQLite {
		return func() {}
	}
	server, err := testdb.Start("shared_buffers=1GB", "max_wal_size=8GB")
	if err != nil {
		b.fail(err)
		return func() {}
	}
	b.url, b.restart = server.URL, server.Restart
	b.fail(os.Setenv("PGOPTIONS", "-c search_path="+schema))
	return server.Stop
}

func (b *bench) sql(statement string) string {
	if b.err != nil {
		return ""
	}
	rows, err := testdb.Run(b.url, statement)
	b.fail(err)
	return fmt.Sprint(rows)
}

func (b *bench) reset() {
	if b.kind == testdb.Postgres {
		b.sql("DROP SCHEMA IF EXISTS " + schema + " CASCADE; CREATE SCHEMA " + schema)
		return
	}
	paths, _ := filepath.Glob(b.url + "*")
	for _, path := range paths {
		b.fail(os.Remove(path))
	}
}

// file returns the path of what a shell command prints, which is made once.
func (b *bench) file(name, command string) string {
	path := filepath.Join(b.folder, name)
	if _, err := os.Stat(path); err != nil && b.err == nil {
		b.fail(exec.Command("sh", "-c", "{ "+command+`; } >"$0"`, path).Run())
	}
	return path
}

func (b *bench) feed(rows, day int) string {
	return b.file(fmt.Sprintf("day%d-%d.csv", day, rows), fmt.Sprintf("go run ./bench/feedgen -rows %d -day %d", rows, day))
}

// cost is what one command took.
type cost struct{ seconds, megabytes float64 }

// measure runs a command on a database at rest, and expects this exit code.
func (b *bench) measure(cmd *exec.Cmd, exit int) cost {
	if b.kind == testdb.Postgres { // a table that was loaded yesterday has been vacuumed since
		b.sql("VACUUM ANALYZE")
		b.sql("CHECKPOINT")
	}
	if b.fail(exec.Command("sync").Run()); b.err != nil {
		return cost{}
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	err := cmd.Run()
	seconds := time.Since(start).Seconds()
	if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != exit {
		b.fail(fmt.Errorf("%s: %w, want exit code %d: %s", cmd.Path, err, exit, &stderr))
		return cost{}
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	if runtime.GOOS == "darwin" { // which counts bytes
		peak /= 1024
	}
	return cost{seconds, peak}
}

func (b *bench) load(path string, exit int, flags ...string) cost {
	return b.measure(exec.Command(*loader, append([]string{"load", path, "--db", b.url, "--table", "products"}, flags...)...), exit)
}

// series gathers figures by name over the rounds.
type series struct {
	names   []string
	figures map[string][]float64
}

func (s *series) add(name string, figure float64) {
	if s.figures == nil {
		s.figures = map[string][]float64{}
	}
	if s.figures[name] = append(s.figures[name], figure); len(s.figures[name]) == 1 {
		s.names = append(s.names, name)
	}
}

func (s *series) addCost(name string, c cost) {
	s.add(name+", seconds", c.seconds)
	s.add(name+", peak MB", c.megabytes)
}

// repeat runs the rounds, and prints each figure's median and range.
func (b *bench) repeat(round func(s *series)) {
	var s series
	for range *rounds {
		round(&s)
	}
	short := func(f float64) string { return strconv.FormatFloat(f, 'g', 4, 64) }
	for i := 0; i < len(s.names) && b.err == nil; i++ {
		figures := slices.Sorted(slices.Values(s.figures[s.names[i]]))
		fmt.Printf("  %-52s %8s  (%s to %s)\n", s.names[i], short(figures[len(figures)/2]), short(figures[0]), short(figures[len(figures)-1]))
	}
}
