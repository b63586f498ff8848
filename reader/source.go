package reader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// sampleSize is how much of a file detection sees. It is fixed, so that no tuning flag changes what is detected.
const sampleSize = 64 << 10

// textSource is the text of one file, unpacked and in UTF-8.
type textSource struct {
	*bufio.Reader
	decoded bool // from another encoding, whose decoder marks bad bytes with U+FFFD
	marked  bool // it starts with a byte-order mark
	closers []func()
}

func (s *textSource) close() {
	for _, closer := range s.closers {
		closer()
	}
}

func (s *textSource) wrap(r io.Reader) { s.Reader = bufio.NewReaderSize(r, sampleSize) }

// starts reports whether the text starts with prefix. A read error shows again on the next read.
func (s *textSource) starts(prefix string) bool {
	start, _ := s.Peek(len(prefix))
	return bytes.Equal(start, []byte(prefix))
}

func (r *Reader) open(ctx context.Context, s *textSource, from Source) error {
	raw, err := from.Open(ctx)
	if err != nil {
		return err
	}
	s.closers = append(s.closers, func() { _ = raw.Close() })
	s.wrap(&countingReader{raw, &r.read})
	switch {
	case s.starts("\x1f\x8b"):
		unpacked, err := gzip.NewReader(s.Reader)
		if err != nil {
			return err
		}
		s.wrap(unpacked)
	case s.starts("\x28\xb5\x2f\xfd"):
		unpacked, err := zstd.NewReader(s.Reader, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		s.closers = append(s.closers, unpacked.Close)
		s.wrap(unpacked)
	case s.starts("PK\x03\x04"):
		return errors.New("is a zip archive or an Excel workbook (unpack it, or save the sheet as CSV)")
	}

	var decoder transform.Transformer = transform.Nop
	if r.encoding != nil {
		decoder = r.encoding.NewDecoder()
	}
	utf16 := s.starts("\xff\xfe") || s.starts("\xfe\xff")
	marked := s.starts("\ufeff")
	s.decoded, s.marked = utf16 || r.encoding != nil && !marked, utf16 || marked
	if s.decoded || marked { // plain UTF-8 is spared the transformer's copies
		s.wrap(transform.NewReader(s.Reader, unicode.BOMOverride(decoder)))
	}
	return nil
}

func (s *source) openLocal(ctx context.Context) (io.ReadCloser, error) {
	if info, err := os.Stat(s.path); s.stream == nil && (err != nil || info.Mode().IsRegular()) {
		return os.Open(s.path)
	}
	// Opening or reading a pipe can block for good, so a goroutine that can be left behind does both.
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	go func() {
		defer stop()
		in.CloseWithError(s.copyPipe(in))
	}()
	return out, nil
}

func (s *source) copyPipe(to io.Writer) error {
	from := s.stream
	if from == nil {
		file, err := os.Open(s.path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		from = file
	}
	_, err := io.Copy(to, from)
	return err
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}
