package messages

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/reader/internal/jsonl"
	"github.com/loader/loader/reader/internal/lines"
	"github.com/loader/loader/reader/internal/window"
)

// parser rejects what would fail a file, since a topic cannot be mended and read again.
type parser struct {
	options *reader.Options
	// Messages are either JSON objects or plain lines, so just one of these is set.
	objects    *jsonl.FileParser
	lineSchema *batcher.Schema
}

func newParser(in *reader.Input) *parser {
	if in.File.Format == reader.Lines {
		return &parser{options: &in.Options, lineSchema: lines.NewSchema(in.Index, 0)}
	}
	return &parser{options: &in.Options, objects: &jsonl.FileParser{Input: in, Lenient: true}}
}

func (p *parser) batchRows() int {
	if p.objects != nil {
		return p.objects.BatchRows()
	}
	return window.BatchRows(p.options, 0)
}

// parse turns a chunk into a batch. Earlier chunks had so many messages before it.
func (p *parser) parse(chunk *window.Chunk, before int64) (*batcher.Batch, error) {
	out := batcher.New(p.lineSchema)
	objects := chunk.Spans[:0]
	for _, span := range chunk.Spans {
		raw := chunk.Text[span.Start:span.End]
		switch {
		case span.Broken:
			out.Reject(span.Line, nil, "has no value (it is a tombstone, and the loader deletes no rows for those)")
		case len(raw) > p.options.MaxRecord:
			out.Reject(span.Line, raw, "is longer than --max-record")
		case p.isFramed(raw):
			out.Reject(span.Line, raw, fmt.Sprintf(framedReason, binary.BigEndian.Uint32(raw[1:])))
		case !utf8.Valid(raw):
			out.Reject(span.Line, raw, "is not valid UTF-8")
		case p.objects == nil:
			out.Add(span.Line, raw, batcher.DataValue(batcher.Text, raw))
		default:
			objects = append(objects, span)
		}
	}
	if p.objects != nil {
		if err := p.objects.Parse(out, chunk.Text, objects); err != nil {
			return nil, err
		}
	}

	// Partitions take turns, so lines do not rise and cannot serve as the order.
	for i, row := range out.Rows {
		row.SetOrder(before + int64(i) + 1)
	}
	return out, nil
}

// framingSize is that of what a Schema Registry's serializers put before a value: a zero byte and the schema's id.
const framingSize = 5

const framedReason = "starts with a Schema Registry header (schema id %d), which the loader does not read " +
	"(publish plain JSON, without the registry's serializer)"

// isFramed reports whether a message has that header, and cannot be read as it is.
func (p *parser) isFramed(raw []byte) bool {
	if len(raw) < framingSize || raw[0] != 0 {
		return false
	}
	return p.objects != nil || !utf8.Valid(raw)
}
