package reader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/dustin/go-humanize"
	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/reader/internal/csv"
	"github.com/loader/loader/reader/internal/cut"
)

// fileReader cuts one file into chunks. What a chunk needs from it is set before the first is emitted.
type fileReader struct {
	options *Options
	file    *File
	index   int
	source  textSource
	cutter  cut.Cutter
	csv     *csv.Parser     // nil for other formats
	schema  *batcher.Schema // nil for JSON, and until a header has been read

	hasContent, emitted bool
}

func (r *Reader) readFile(ctx context.Context, index int, emit func(Chunk) error) error {
	f := &fileReader{options: &r.options, file: r.files[index], index: index}
	if f.file.Messages {
		return f.readMessages(ctx, r.sources[index].(MessageSource), &r.read, emit)
	}
	defer f.source.close()
	err := r.open(ctx, &f.source, r.sources[index])
	if err == nil {
		err = f.detect()
	}
	if err != nil {
		return f.readError(err)
	}
	if err := f.cutAll(emit); err != nil {
		return err
	}
	if !f.hasContent {
		return fileError(f.file.Name, errEmpty)
	}
	if !f.emitted {
		return emit(f.newChunk())
	}
	return nil
}

// cutAll reads a window of text at a time. A record that the window's end cuts
// is carried into the next, which grows if that record alone fills it.
func (f *fileReader) cutAll(emit func(Chunk) error) error {
	digest := xxh3.New()
	window := f.newChunk()
	defer func() { window.release() }()
	for atEOF, size := false, f.options.BatchBytes; !atEOF; {
		carried := len(window.text)
		var err error
		if window.text, atEOF, err = fill(f.source, window.text, size); err != nil {
			return f.readError(err)
		}
		if f.options.Digest {
			_, _ = digest.Write(window.text[carried:]) // a hash cannot fail
		}
		var used int
		var cutErr error
		body := beforeFooter(window.text, f.options.Footer) // what may yet be the footer waits for the next window
		held := len(window.text) - len(body)
		if window.spans, used, cutErr = f.cutter.Cut(window.spans[:0], body, atEOF); held > f.options.MaxRecord {
			cutErr = cut.ErrTooLong
		}
		if f.file.Format == Lines {
			f.file.Lines = f.cutter.Line() - 1 - f.file.Offset
		} else if len(window.spans) > 0 {
			last := window.spans[len(window.spans)-1]
			f.file.Lines = last.Line + cut.CountLines(window.text[last.Start:last.End]) - f.file.Offset
		}
		full := window
		window = f.newChunk()
		window.text = append(window.text, full.text[used:]...)
		if err := f.dispatch(full, emit); err != nil {
			return err
		}
		if cutErr != nil {
			return f.cutError(cutErr)
		}
		size = max(f.options.BatchBytes, min(2*len(window.text), f.options.MaxRecord+2+held))
	}
	f.file.Footer = excerpt(window.text)
	f.file.Digest = digest.Sum128().Bytes()
	return nil
}

// fill reads until buf has size bytes. Unlike io.ReadFull, it tells the end of
// the text from a compressed stream that ends too soon.
func fill(r io.Reader, buf []byte, size int) (_ []byte, atEOF bool, err error) {
	buf = slices.Grow(buf, size-len(buf))
	for len(buf) < size && err == nil {
		var n int
		n, err = r.Read(buf[len(buf):size])
		buf = buf[:len(buf)+n]
	}
	if errors.Is(err, io.EOF) {
		return buf, true, nil
	}
	return buf, false, err
}

// dispatch emits a window's records: the window itself if they make one batch, and copies if not.
func (f *fileReader) dispatch(window *textChunk, emit func(Chunk) error) error {
	spans := window.spans
	if f.csv != nil && f.schema == nil {
		var err error
		if spans, err = f.readHeader(window.text, spans); err != nil {
			return err
		}
	}
	if f.csv != nil {
		f.watchLastRow(window.text, spans)
	}
	f.hasContent = f.hasContent || f.schema != nil || f.csv == nil && len(bytes.TrimSpace(window.text)) > 0
	f.emitted = f.emitted || len(spans) > 0
	rows := f.batchRows()
	if f.file.Format == Lines { // a span is a batch
		rows = 1
	}
	if len(spans) > 0 && len(spans) <= rows {
		window.spans = window.spans[:copy(window.spans, spans)]
		return emit(window)
	}
	defer window.release()
	for some := range slices.Chunk(spans, rows) {
		chunk, base := f.newChunk(), some[0].Start
		chunk.text = append(chunk.text, window.text[base:some[len(some)-1].End]...)
		for _, span := range some {
			span.Start, span.End = span.Start-base, span.End-base
			chunk.spans = append(chunk.spans, span)
		}
		if err := emit(chunk); err != nil {
			return err
		}
	}
	return nil
}

// batchRows gives wide batches fewer rows, since a row takes 8 bytes for each column, even an empty one.
func (f *fileReader) batchRows() int {
	rows := min(f.options.BatchRows, max(f.options.BatchBytes/8/int(f.file.width.Load()+1), 1))
	if f.schema == nil && f.options.Keep == nil { // the next record may bring a thousand keys, and widen all that follow
		rows = min(rows, max(f.options.BatchBytes/512, 1))
	}
	return rows
}

// readHeader takes the schema from the first record that is not blank, and returns the records that are rows.
func (f *fileReader) readHeader(text []byte, spans []cut.Span) ([]cut.Span, error) {
	for i, span := range spans {
		raw := text[span.Start:span.End]
		if err := f.checkText(raw, span.Line); err != nil {
			return nil, err
		}
		if span.Broken {
			return nil, f.errorAt(span.Line, errors.New("the first row has a quote that does not close (see --quote, --delimiter and --skip)"))
		}
		names, _ := csv.Split(f.csv.Syntax, raw)
		if csv.Filled(names) == 0 {
			f.file.Skipped++
			continue
		}
		if len(names) > MaxColumns {
			return nil, f.errorAt(span.Line, errTooWide)
		}
		f.csv.Width = len(names)
		f.file.width.Store(int64(len(names)))
		f.schema = &batcher.Schema{Names: names, Since: slices.Repeat([]int64{span.Line}, len(names)), File: f.index}
		if !f.options.NoHeader {
			f.csv.Header, f.file.Header = bytes.Clone(raw), string(raw)
			return spans[i+1:], nil
		}
		for n := range names {
			names[n] = "column_" + strconv.Itoa(n+1)
		}
		return spans[i:], nil
	}
	return nil, nil
}

var errTooWide = fmt.Errorf("more than %s columns, which is the limit", humanize.Comma(MaxColumns))

func (f *fileReader) errorAt(line int64, err error) error {
	return fmt.Errorf("%s:%d: %w", f.file.Name, line-f.file.Offset, err)
}

func (f *fileReader) cutError(err error) error {
	if errors.Is(err, cut.ErrTooLong) {
		err = fmt.Errorf("the record that starts here is longer than %s (look for a quote that does not close, or raise --max-record)",
			humanize.IBytes(uint64(f.options.MaxRecord)))
	}
	return f.errorAt(f.cutter.Line(), err)
}

func (f *fileReader) readError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("the compressed data ends early: the file is cut short")
	}
	return fileError(f.file.Name, err)
}
