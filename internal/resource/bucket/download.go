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

// Source returns an object for reading. With an ETag, it must still have that.
func (b *Bucket) Source(name, key, etag string, size int64) reader.Source {
	return reader.FromFunc(name, size, func(ctx context.Context) (io.ReadCloser, error) {
		var options minio.GetObjectOptions
		if etag != "" {
			_ = options.SetMatchETag(etag) // it fails only for an empty one
		}
		ctx, cancel := context.WithCancelCause(ctx)
		body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.Name, key, options)
		if err != nil {
			defer cancel(nil)
			if err = explain(ctx, err); errors.Is(err, errGone) && etag == "" {
				err = errNoObject{}
			}
			return nil, err
		}
		stalled := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("%w: the download has stalled", ErrUnavailable)) })
		return &download{ctx: ctx, cancel: cancel, body: body, stalled: stalled, size: max(size, info.Size)}, nil
	})
}

// errNoObject is for an object that was asked for by name alone. Like a file that does not exist, it may yet come.
type errNoObject struct{}

func (errNoObject) Error() string { return "there is no such object (only --watch takes a pattern)" }

func (errNoObject) Is(target error) bool { return target == fs.ErrNotExist }

// download fails unless it gets the whole object. Its error sticks.
type download struct {
	ctx        context.Context
	cancel     context.CancelCauseFunc
	body       io.ReadCloser
	stalled    *time.Timer
	read, size int64
	err        error
}

func (d *download) Read(p []byte) (n int, _ error) {
	if d.err != nil {
		return 0, d.err
	}
	d.stalled.Reset(stallTimeout)
	n, d.err = d.body.Read(p)
	d.stalled.Stop()
	if d.read += int64(n); d.err != nil && (!errors.Is(d.err, io.EOF) || d.read < d.size) {
		d.err = explain(d.ctx, fmt.Errorf("the download was cut short after %d of %d bytes: %w", d.read, d.size, d.err))
	}
	return n, d.err
}

func (d *download) Close() error {
	defer d.cancel(nil)
	d.stalled.Stop()
	return d.body.Close()
}
