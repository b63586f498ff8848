package bucket

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// Object is one version of a key. Its JSON is stored.
type Object struct {
	Key      string    `json:"key"`
	ETag     string    `json:"etag"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// List returns the objects whose keys start with prefix and have no slash after it.
func (b *Bucket) List(ctx context.Context, prefix string) (objects []Object, err error) {
	for info := range b.client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: prefix}) {
		if info.Err != nil {
			return nil, explain(ctx, info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") {
			objects = append(objects, Object{info.Key, info.ETag, info.Size, info.LastModified})
		}
	}
	return objects, context.Cause(ctx)
}

// Put writes a JSON document.
func (b *Bucket) Put(ctx context.Context, key string, document []byte) error {
	_, err := b.client.PutObject(ctx, b.Name, key, bytes.NewReader(document), int64(len(document)), minio.PutObjectOptions{ContentType: "application/json"})
	return explain(ctx, err)
}

// maxCopy is the most that S3 copies in one request.
const maxCopy = 5 << 30

// Move copies an object and deletes it. If it has been replaced, the newcomer stays. It can be repeated.
func (b *Bucket) Move(ctx context.Context, o Object, to string) (err error) {
	from, into := minio.CopySrcOptions{Bucket: b.Name, Object: o.Key, MatchETag: o.ETag}, minio.CopyDestOptions{Bucket: b.Name, Object: to}
	now, err := b.client.StatObject(ctx, b.Name, o.Key, minio.StatObjectOptions{})
	switch {
	case err != nil || now.ETag != o.ETag:
	case o.Size > maxCopy:
		_, err = b.client.ComposeObject(ctx, into, from)
	default:
		_, err = b.client.CopyObject(ctx, into, from)
	}
	if err == nil { // a copy can be slow, and not every store heeds the condition on a delete
		now, err = b.client.StatObject(ctx, b.Name, o.Key, minio.StatObjectOptions{})
	}
	if err == nil && now.ETag == o.ETag && now.LastModified.Unix() == o.Modified.Unix() {
		err = b.client.RemoveObject(context.WithValue(ctx, ifMatch{}, o.ETag), b.Name, o.Key, minio.RemoveObjectOptions{})
	}
	if err = explain(ctx, err); errors.Is(err, errGone) {
		return nil
	}
	return err
}

// ifMatch is the key of a context's ETag, which conditional puts on a delete. The client has no option for that.
type ifMatch struct{}

type conditional struct{ http.RoundTripper }

func (c conditional) RoundTrip(r *http.Request) (*http.Response, error) {
	if etag, ok := r.Context().Value(ifMatch{}).(string); ok && r.Method == http.MethodDelete {
		r = r.Clone(r.Context())
		r.Header.Set("If-Match", `"`+etag+`"`)
	}
	return c.RoundTripper.RoundTrip(r)
}
