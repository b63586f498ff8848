package stream

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/stream/kafka"
	"github.com/loader/loader/reader"
)

// RunLines is Run for a pipe, each of whose lines is a message, with its number for an offset.
func (s Stream) RunLines(ctx context.Context, in io.Reader, job Job) error {
	working, stop := s.working(ctx)
	defer stop()
	var failure error
	lines := make(chan reader.Message, 1024)
	go func() { // which is left behind if the pipe blocks for good
		defer close(lines)
		failure = scanLines(working, in, lines)
	}()
	for ended := false; ; {
		b, size, due := Batch{Name: "standard input"}, 0, time.After(s.BatchTime.Or(kafka.BatchTime))
		for due != nil && !b.Last && len(b.Messages) < cmp.Or(s.BatchMessages, kafka.BatchMessages) && size < s.batchBytes() {
			select {
			case m, more := <-lines:
				if ended, b.Last = !more, !more; more {
					b.Messages, size = append(b.Messages, m), size+len(m.Value)
				}
			case <-due:
				due = nil
			case <-ctx.Done():
				for b.Last = true; len(lines) > 0 && len(b.Messages) < 2*kafka.BatchMessages; {
					b.Messages = append(b.Messages, <-lines)
				}
			}
		}
		if err := job.apply(working, b); err != nil || b.Last && !ended {
			return err
		}
		if s.Meter.Add(len(b.Messages)); ended {
			return failure
		}
	}
}

func scanLines(ctx context.Context, in io.Reader, lines chan<- reader.Message) error {
	scanner, number := bufio.NewScanner(in), int64(0)
	for scanner.Buffer(make([]byte, 64<<10), config.LargestRecord); scanner.Scan(); { // the reader rejects a line past --max-record
		if number++; len(bytes.TrimSpace(scanner.Bytes())) > 0 {
			select {
			case lines <- reader.Message{Offset: number, Value: bytes.Clone(scanner.Bytes())}:
			case <-ctx.Done():
				return nil
			}
		}
	}
	if err := scanner.Err(); err != nil {
		return fmt.Errorf("standard input:%d: %w", number+1, err)
	}
	return nil
}
