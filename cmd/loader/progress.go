package main

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/stream"
)

const progressInterval = 100 * time.Millisecond

// showProgress draws a bar for each phase of a run if out is a terminal. Stop erases it.
func showProgress(out io.Writer, progress *load.Progress) (stop func()) {
	d := display{out: out}
	return animate(out, func() { d.show(progress.Now()) }, d.erase)
}

// showRate is showProgress for a stream. It leaves the cursor at the start of its line, for any other output to write over it.
func showRate(out io.Writer, meter *stream.Meter, noun string) (stop func()) {
	return animate(out, func() {
		now := meter.Now()
		_, _ = fmt.Fprintf(out, "%s %s, %s a second\x1b[K\r", humanize.Comma(now.Messages), noun, humanize.Comma(int64(now.Rate)))
	}, func() { _, _ = io.WriteString(out, "\x1b[K") })
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func animate(out io.Writer, draw, erase func()) (stop func()) {
	if !isTerminal(out) {
		return func() {}
	}
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer erase()
		for ticks := time.Tick(progressInterval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				draw()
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
