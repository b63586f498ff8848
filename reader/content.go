package reader

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// sampleSize is how much of a source detection sees. It is fixed, so that no tuning flag changes what is detected.
const sampleSize = 64 << 10

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// content is the bytes of an open source.
type content struct {
	source   Source
	progress *atomic.Int64 // the bytes read from all of a run's sources

	stored   *countingReader
	packed   bool
	unpacked *bufio.Reader
	closers  []io.Closer
}

// open opens the source, and unpacks it if its first bytes call for that. Even if it fails, c must be closed.
func (c *content) open(ctx context.Context) error {
	opened, err := c.source.Open(ctx)
	if err != nil {
		return err
	}
	c.closers = append(c.closers, opened)
	c.stored = &countingReader{from: opened, progress: c.progress}
	c.unpacked = newBuffer(c.stored)

	switch {
	case startsWith(c.unpacked, gzipMagic):
		c.packed = true
		unpacker, err := gzip.NewReader(c.unpacked)
		if err != nil {
			return err
		}
		c.unpacked = newBuffer(unpacker)
	case startsWith(c.unpacked, zstdMagic):
		c.packed = true
		unpacker, err := zstd.NewReader(c.unpacked, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		c.closers = append(c.closers, unpacker.IOReadCloser())
		c.unpacked = newBuffer(unpacker)
	}
	return nil
}

// close ignores errors, since nothing that it closes has anything left to save.
func (c *content) close() {
	for _, closer := range slices.Backward(c.closers) {
		_ = closer.Close()
	}
}

// randomAccess returns the unpacked bytes and their size: from the source itself if it can, or else from a copy.
func (c *content) randomAccess(ctx context.Context, tempDir string) (io.ReaderAt, int64, error) {
	size, err := sizeOf(c.source)
	if err != nil {
		return nil, 0, err
	}
	if own, ok := c.stored.from.(io.ReaderAt); ok && size >= 0 && !c.packed {
		counting := &countingReaderAt{from: own, progress: c.progress}
		counting.uncounted.Store(size - c.stored.count)
		return counting, size, nil
	}
	return c.spool(ctx, tempDir)
}

// spool copies the unpacked bytes to a file that has no name, so that a crash leaves nothing behind.
func (c *content) spool(ctx context.Context, tempDir string) (io.ReaderAt, int64, error) {
	file, err := os.CreateTemp(tempDir, ".loader-input-")
	if err != nil {
		return nil, 0, spoolError(err)
	}
	c.closers = append(c.closers, file)
	if err := os.Remove(file.Name()); err != nil {
		return nil, 0, spoolError(err)
	}

	var size int64
	buf := make([]byte, sampleSize)
	for ctx.Err() == nil {
		n, readErr := c.unpacked.Read(buf)
		if _, err := file.Write(buf[:n]); err != nil {
			return nil, 0, spoolError(err)
		}
		size += int64(n)
		if errors.Is(readErr, io.EOF) {
			return file, size, nil
		}
		if readErr != nil {
			return nil, 0, readErr
		}
	}
	return nil, 0, context.Cause(ctx)
}

func spoolError(err error) error {
	return fmt.Errorf("copying it to a temporary file: %w (see --temp-dir)", withoutPath(err))
}

func newBuffer(r io.Reader) *bufio.Reader { return bufio.NewReaderSize(r, sampleSize) }

// peek returns a sample of what is unread, and whether that is all of it.
func peek(r *bufio.Reader) (start []byte, whole bool, err error) {
	start, err = r.Peek(sampleSize)
	if errors.Is(err, io.EOF) {
		return start, true, nil
	}
	return start, false, err
}

// startsWith ignores a read error, which shows again on the next read.
func startsWith(r *bufio.Reader, prefix string) bool {
	start, _ := r.Peek(len(prefix))
	return string(start) == prefix
}

type countingReader struct {
	from     io.Reader
	count    int64
	progress *atomic.Int64
}

func (c *countingReader) Read(buf []byte) (int, error) {
	n, err := c.from.Read(buf)
	c.count += int64(n)
	c.progress.Add(int64(n))
	return n, err
}

// countingReaderAt counts no more than the source's size, though a format may read some bytes twice.
type countingReaderAt struct {
	from      io.ReaderAt
	uncounted atomic.Int64
	progress  *atomic.Int64
}

func (c *countingReaderAt) ReadAt(buf []byte, offset int64) (int, error) {
	n, err := c.from.ReadAt(buf, offset)
	read := int64(n)
	if before := c.uncounted.Add(-read) + read; before > 0 {
		c.progress.Add(min(read, before))
	}
	return n, err
}
