package reader

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/cut"
	"github.com/loader/loader/reader/internal/jsonl"
)

// Chunk is whole records that have yet to be parsed.
type Chunk interface {
	// Parse turns the chunk into a batch, in which bad records are rejects. The chunk cannot be used again.
	Parse() (*batcher.Batch, error)
}

type textChunk struct {
	from  *fileReader
	text  []byte
	spans []cut.Span
	// before counts the messages of earlier chunks.
	before int64
}

var chunks = sync.Pool{New: func() any { return new(textChunk) }}

func (f *fileReader) newChunk() *textChunk {
	c := chunks.Get().(*textChunk)
	*c = textChunk{from: f, text: c.text[:0], spans: c.spans[:0]}
	return c
}

func (c *textChunk) release() {
	if cap(c.text) <= 4*c.from.options.BatchBytes { // do not pin the buffer of a giant record
		c.from = nil
		chunks.Put(c)
	}
}

// Parse turns the chunk into a batch, in which bad records are rejects. The chunk cannot be used again.
func (c *textChunk) Parse() (*batcher.Batch, error) {
	defer c.release()
	if c.from.file.Messages {
		return c.parseMessages(), nil
	}
	f, out := c.from, batcher.New(c.from.schema)
	if len(c.spans) > 0 {
		text := c.text[c.spans[0].Start:c.spans[len(c.spans)-1].End]
		if err := f.checkText(text, c.spans[0].Line); err != nil {
			return nil, err
		}
		out.Grow(len(text) + len(text)/2)
	}
	if f.csv != nil {
		f.file.blank.Add(int64(f.csv.Parse(out, c.text, c.spans)))
		return out, nil
	}
	if f.file.Format == Lines {
		c.addLines(out)
		return out, nil
	}
	return c.parseJSON(out, c.spans)
}

func (c *textChunk) parseJSON(out *batcher.Batch, spans []cut.Span) (*batcher.Batch, error) {
	f := c.from
	out.Schema = &batcher.Schema{File: f.index, Open: true}
	parser := jsonl.Parser{Paths: f.options.dottedPaths(), MaxKeys: MaxColumns, Keep: f.options.Keep, Lenient: f.file.Messages}
	blank, line, err := parser.Parse(out, c.text, spans)
	if errors.Is(err, jsonl.ErrTooManyKeys) {
		err = errTooWide
	}
	if err != nil {
		return nil, f.errorAt(line, err)
	}
	f.file.blank.Add(int64(blank))
	if width := int64(len(out.Schema.Names)); width > f.file.width.Load() {
		f.file.width.Store(width)
	}
	return out, nil
}

func (c *textChunk) addLines(out *batcher.Batch) {
	if len(c.spans) == 0 {
		return
	}
	block := c.spans[0]
	text := c.text[block.Start:block.End]
	c.spans, _, _ = cut.NewDelimited(cut.Syntax{}, len(text), block.Line).Cut(c.spans[:0], text, true)
	for _, span := range c.spans {
		out.Begin(span.Line, text[span.Start:span.End], 1)
		out.Span(0, batcher.Text, 0, span.End-span.Start)
		out.End()
	}
}

// checkText finds the first byte that is no character. Such bytes are never patched or dropped.
func (f *fileReader) checkText(text []byte, line int64) error {
	if f.source.decoded {
		if at := bytes.Index(text, []byte("\ufffd")); at >= 0 {
			return f.errorAt(line+cut.CountLines(text[:at]), errors.New("a byte is no character in this file's encoding (check --encoding)"))
		}
		return nil
	}
	if utf8.Valid(text) {
		return nil
	}
	at := 0
	for r, size := utf8.DecodeRune(text); r != utf8.RuneError || size > 1; r, size = utf8.DecodeRune(text[at:]) {
		at += size
	}
	return f.errorAt(line+cut.CountLines(text[:at]), errors.New("the text is not valid UTF-8 (name its encoding, as in --encoding windows-1252)"))
}

func (o *Options) dottedPaths() []string {
	return slices.DeleteFunc(slices.Clone(o.Paths), func(name string) bool { return !strings.Contains(name, ".") })
}
