package reader

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
)

// Message is a record that came on its own, from a partition of a topic.
type Message struct {
	Partition int32
	Offset    int64
	Value     []byte // nil for a tombstone
}

// A message's line holds its partition, and in these low bits its offset plus 1.
const offsetBits = 46

// MessagePlace returns the partition and offset that a message's line stands for.
func MessagePlace(line int64) (partition int32, offset int64) {
	return int32(line >> offsetBits), line&(1<<offsetBits-1) - 1
}

// LocateMessage returns what stands for a message's file and line: its topic's URL with its partition, and its offset.
func LocateMessage(source string, line int64) (file string, offset int64) {
	partition, offset := MessagePlace(line)
	if !strings.Contains(source, "://") { // a pipe has no partitions
		return source, offset
	}
	return source + "/" + strconv.Itoa(int(partition)), offset
}

// Locate turns a row's line into a name and a line that a person can look up.
func (f *File) Locate(line int64) (name string, own int64) {
	if f.Messages {
		return LocateMessage(f.Name, line)
	}
	return f.Name, line - f.Offset
}

func (f *fileReader) readMessages(ctx context.Context, source MessageSource, read *atomic.Int64, emit func(Chunk) error) error {
	if f.file.Format == Lines {
		f.schema = &batcher.Schema{Names: []string{"line"}, Since: []int64{0}, File: f.index}
	}
	chunk := f.newChunk()
	err := source.Messages(ctx, func(messages []Message) error {
		for _, m := range messages {
			if len(chunk.spans) >= f.batchRows() || len(chunk.text) >= f.options.BatchBytes {
				if err := emit(chunk); err != nil {
					return err
				}
				chunk = f.newChunk()
				chunk.before = f.file.Lines
			}
			if m.Offset >= 1<<offsetBits-1 {
				return fmt.Errorf("%s: offset %d is beyond the limit of 2^%d", f.file.Name, m.Offset, offsetBits)
			}
			start, line := len(chunk.text), int64(m.Partition)<<offsetBits|(m.Offset+1)
			chunk.text = append(chunk.text, m.Value...)
			chunk.spans = append(chunk.spans, cut.Span{Start: start, End: len(chunk.text), Line: line, Broken: m.Value == nil})
			f.file.Lines++
			read.Add(int64(len(m.Value)))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return emit(chunk)
}

// parseMessages rejects what would fail a file, since a topic cannot be mended and read again.
func (c *textChunk) parseMessages() *batcher.Batch {
	f, out := c.from, batcher.New(c.from.schema)
	good := c.spans[:0]
	for _, span := range c.spans {
		switch raw := c.text[span.Start:span.End]; {
		case span.Broken:
			out.Reject(span.Line, nil, "has no value (it is a tombstone, and the loader deletes no rows for those)")
		case len(raw) > f.options.MaxRecord:
			out.Reject(span.Line, raw, "is longer than --max-record")
		case !utf8.Valid(raw):
			out.Reject(span.Line, raw, "is not valid UTF-8")
		case f.file.Format == Lines:
			out.Add(span.Line, raw, batcher.DataValue(batcher.Text, raw))
		default:
			good = append(good, span)
		}
	}
	if f.file.Format != Lines {
		_, _ = c.parseJSON(out, good) // which for messages cannot fail
	}
	for i, row := range out.Rows { // partitions take turns, so lines do not rise
		row.SetOrder(c.before + int64(i) + 1)
	}
	return out
}
