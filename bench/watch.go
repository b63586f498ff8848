package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// watch gives one daemon files in waves, restarting PostgreSQL in each, to see whether it grows.
func (b *bench) watch() {
	const waves, files = 5, 200
	b.repeat(func(s *series) {
		b.reset()
		folder, err := os.MkdirTemp(b.folder, "")
		b.fail(err)
		text, err := os.ReadFile(b.feed(1000, 1))
		b.fail(err)

		pattern := filepath.Join(folder, "*.csv")
		d := b.serve("--watch", pattern, "--table", "products", "--mode", "append", "--settle", "100ms")
		defer d.stop()
		awaitDone := func(count int) {
			b.until(func() bool {
				time.Sleep(100 * time.Millisecond)
				done, _ := filepath.Glob(filepath.Join(folder, "done", "*.csv"))
				return len(done) >= count
			})
		}
		for wave := range waves {
			for i := range files {
				b.fail(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".csv")), text, 0o600))
			}
			awaitDone(wave*files + files/2)
			if b.restart != nil {
				b.fail(b.restart(true))
			}
			awaitDone((wave + 1) * files)
			s.add(fmt.Sprint((wave+1)*files, " files: resident MB"), d.metric("process_resident_memory_bytes")/(1<<20))
			s.add(fmt.Sprint((wave+1)*files, " files: open files"), d.metric("process_open_fds"))
		}
		if got := b.sql("SELECT count(*) FROM products"); got != fmt.Sprint([]int{waves * files * 1000}) {
			b.fail(fmt.Errorf("the table has %s rows", got))
		}
	})
}
