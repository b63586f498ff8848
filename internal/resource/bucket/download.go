package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/loader/loader/reader"
)

// stallTimeout ends a download that has stopped, whose run would hold its table for good.
const stallTimeout = time.Minute

// Source returns an object for reading, under the name that messages are to use. If an ETag is given, the object must
// still have it. The size is -1 if it is not known.
func (b *Bucket) Source(name, key, etag string, size int64) reader.Source {
	return reader.FromFunc(name, size, func(ctx context.Context) (io.ReadCloser, error) {
		return b.startDownload(ctx, key, etag, size)
	})
}

func (b *Bucket) startDownload(ctx context.Context, key, etag string, size int64) (io.ReadCloser, error) {
	var options minio.GetObjectOptions
	if etag != "" {
		_ = options.SetMatchETag(etag) // It fails only for an empty one.
	}
	ctx, cancel := context.WithCancelCause(ctx)
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.Name, key, options)
	if err != nil {
		defer cancel(nil)
		err = explain(ctx, err)
		if errors.Is(err, errGone) && etag == "" {
			return nil, errNoObject{}
		}
		return nil, err
	}

	stallTimer := time.AfterFunc(stallTimeout, func() {
		cancel(fmt.Errorf("%w: the download has stalled", ErrUnavailable))
	})
	return &download{ctx: ctx, cancel: cancel, body: body, stallTimer: stallTimer, size: max(size, info.Size)}, nil
}

// errNoObject is for an object that was asked for by name alone. Like a file that does not exist, it may yet come.
type errNoObject struct{}

func (errNoObject) Error() string { return "there is no such object (only --watch takes a pattern)" }

func (errNoObject) Is(target error) bool { return target == fs.ErrNotExist }

// download fails unless it gets the whole object. After an error, every read returns that error.
type download struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	body       io.ReadCloser
	stallTimer *time.Timer
	read, size int64
	err        error
}

func (d *download) Read(p []byte) (int, error) {
	if d.err != nil {
		return 0, d.err
	}
	// The timer is stopped between reads, since a slow consumer is no fault of the download.
	d.stallTimer.Reset(stallTimeout)
	n, err := d.body.Read(p)
	d.stallTimer.Stop()
	d.read += int64(n)

	complete := errors.Is(err, io.EOF) && d.read >= d.size
	if err != nil && !complete {
		err = explain(d.ctx, fmt.Errorf("the download was cut short after %d of %d bytes: %w", d.read, d.size, err))
	}
	d.err = err
	return n, err
}

func (d *download) Close() error {
	defer d.cancel(nil)
	d.stallTimer.Stop()
	return d.body.Close()
}
