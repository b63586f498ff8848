package main

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/loader/loader/internal/load"
)

const progressInterval = 100 * time.Millisecond

// showProgress draws a bar for each phase of a run if out is a terminal. Stop erases it.
func showProgress(out io.Writer, progress *load.Progress) (stop func()) {
	if file, ok := out.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		d := display{out: out}
		defer d.erase()
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				d.show(progress.Now())
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}

// display ignores errors, since a bar that cannot be drawn is no reason to stop a load.
type display struct {
	out   io.Writer
	phase string
	bar   *progressbar.ProgressBar
}

func (d *display) show(now load.Phase) {
	if now.Name != d.phase {
		d.erase()
		if d.phase = now.Name; now.Name == "" {
			return
		}
		total := now.Total
		options := []progressbar.Option{
			progressbar.OptionSetWriter(d.out), progressbar.OptionSetDescription(now.Name), progressbar.OptionSetWidth(24),
			progressbar.OptionShowBytes(now.Bytes), progressbar.OptionSetSpinnerChangeInterval(0),
		}
		if total == 0 {
			total = -1 // a spinner
		}
		d.bar = progressbar.NewOptions64(total, options...)
	}
	if d.bar != nil {
		_ = d.bar.Set64(now.Done)
	}
}

func (d *display) erase() {
	if d.bar != nil {
		_, _ = io.WriteString(d.out, "\r\x1b[K")
		d.bar = nil
	}
}
