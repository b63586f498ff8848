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

// Source returns whichever object has a key, under the name that messages are to use.
func (b *Bucket) Source(name, key string) reader.Source {
	return reader.FromFunc(name, -1, func(ctx context.Context) (io.ReadCloser, error) {
		d, err := b.startDownload(ctx, key, minio.GetObjectOptions{})
		if err == nil {
			return d, nil
		}
		err = explain(ctx, err)
		if errors.Is(err, errGone) {
			return nil, errNoObject{}
		}
		return nil, err
	})
}

// ListedSource is Source for one version of a key. It fails if that has been replaced, and with ErrRefused if the store
// will not give it out.
func (b *Bucket) ListedSource(name string, o Object) reader.Source {
	var options minio.GetObjectOptions
	_ = options.SetMatchETag(o.ETag) // It fails only for an empty one, which sets no condition.

	return reader.FromFunc(name, o.Size, func(ctx context.Context) (io.ReadCloser, error) {
		d, err := b.startDownload(ctx, o.Key, options)
		if err != nil {
			return nil, b.explainListed(ctx, o, err)
		}
		// The same content, sent again, has the same ETag. A listing and a download may round the time differently.
		if d.modified.Sub(o.Modified) > time.Second {
			_ = d.Close()
			return nil, errGone
		}
		d.size = max(d.size, o.Size)
		return d, nil
	})
}

// startDownload returns the client's own error.
func (b *Bucket) startDownload(ctx context.Context, key string, options minio.GetObjectOptions) (*download, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	body, info, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.Name, key, options)
	if err != nil {
		cancel(nil)
		return nil, err
	}

	stallTimer := time.AfterFunc(stallTimeout, func() {
		cancel(fmt.Errorf("%w: the download has stalled", ErrUnavailable))
	})
	return &download{
		ctx:        ctx,
		cancel:     cancel,
		body:       body,
		stallTimer: stallTimer,
		modified:   info.LastModified,
		size:       info.Size,
	}, nil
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
	modified   time.Time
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
