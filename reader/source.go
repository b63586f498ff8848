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

// source is the text of one file, unpacked and in UTF-8.
type source struct {
	*bufio.Reader
	decoded bool // from another encoding, whose decoder marks bad bytes with U+FFFD
	marked  bool // it starts with a byte-order mark
	closers []func()
}

func (s *source) close() {
	for _, closer := range s.closers {
		closer()
	}
}

func (s *source) wrap(r io.Reader) { s.Reader = bufio.NewReaderSize(r, sampleSize) }

// starts reports whether the text starts with prefix. A read error shows again on the next read.
func (s *source) starts(prefix string) bool {
	start, _ := s.Peek(len(prefix))
	return bytes.Equal(start, []byte(prefix))
}

func (r *Reader) open(ctx context.Context, s *source, path string) error {
	raw, err := r.openBytes(ctx, s, path)
	if err != nil {
		return err
	}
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

func (r *Reader) openBytes(ctx context.Context, s *source, path string) (io.Reader, error) {
	if source, ok := r.options.Sources[path]; ok {
		opened, err := source.Open(ctx)
		if err == nil {
			s.closers = append(s.closers, func() { _ = opened.Close() })
		}
		return opened, err
	}
	if info, err := os.Stat(path); path != "-" && (err != nil || info.Mode().IsRegular()) {
		file, err := os.Open(path)
		if err == nil {
			s.closers = append(s.closers, func() { _ = file.Close() })
		}
		return file, err
	}
	// Opening or reading a pipe can block for good, so a goroutine that can be left behind does both.
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(context.Cause(ctx)) })
	s.closers = append(s.closers, func() {
		stop()
		_ = out.Close()
	})
	go func() { in.CloseWithError(r.copyPipe(in, path)) }()
	return out, nil
}

func (r *Reader) copyPipe(to io.Writer, path string) error {
	from := r.options.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		from = file
	} else if from == nil {
		from = os.Stdin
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
