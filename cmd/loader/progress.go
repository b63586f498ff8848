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

// eraseToLineEnd is the terminal's code to erase from the cursor to the end of its line.
const eraseToLineEnd = "\x1b[K"

// showProgress draws a bar for each phase of a run, if out is a terminal. Calling stop erases it.
func showProgress(out io.Writer, progress *load.Progress) (stop func()) {
	bar := phaseBar{out: out}
	draw := func() { bar.draw(progress.Now()) }
	return animate(out, draw, bar.erase)
}

// showRate is showProgress for a stream.
// It leaves the cursor at the start of its line, so that any other output writes over it.
func showRate(out io.Writer, meter *stream.Meter, noun string) (stop func()) {
	draw := func() {
		now := meter.Now()
		count := humanize.Comma(now.Messages)
		rate := humanize.Comma(int64(now.Rate))
		_, _ = fmt.Fprintf(out, "%s %s, %s a second%s\r", count, noun, rate, eraseToLineEnd)
	}
	erase := func() { _, _ = io.WriteString(out, eraseToLineEnd) }
	return animate(out, draw, erase)
}

func isTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// animate calls draw at intervals, if out is a terminal. Calling stop ends that, and waits for a last call of erase.
func animate(out io.Writer, draw, erase func()) (stop func()) {
	if !isTerminal(out) {
		return func() {}
	}

	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		defer erase()
		ticks := time.Tick(progressInterval)
		for {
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

// phaseBar shows the progress of a run's current phase.
// It ignores errors, since a bar that cannot be drawn is no reason to stop a load.
type phaseBar struct {
	out   io.Writer
	phase string
	bar   *progressbar.ProgressBar // nil between phases
}

func (b *phaseBar) draw(phase load.Phase) {
	if phase.Name != b.phase {
		b.erase()
		b.phase = phase.Name
		if phase.Name != "" {
			b.bar = newProgressBar(b.out, phase)
		}
	}
	if b.bar != nil {
		_ = b.bar.Set64(phase.Done)
	}
}

func (b *phaseBar) erase() {
	if b.bar != nil {
		_, _ = io.WriteString(b.out, "\r"+eraseToLineEnd)
		b.bar = nil
	}
}

func newProgressBar(out io.Writer, phase load.Phase) *progressbar.ProgressBar {
	total := phase.Total
	if total == 0 {
		total = -1 // This asks for a spinner.
	}
	return progressbar.NewOptions64(
		total,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetDescription(phase.Name),
		progressbar.OptionSetWidth(24),
		progressbar.OptionShowBytes(phase.Bytes),
		progressbar.OptionSetSpinnerChangeInterval(0),
	)
}
