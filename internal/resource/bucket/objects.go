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

// Object is one version of a key. Its JSON is stored in the catalog, so its tags must not change.
type Object struct {
	Key      string    `json:"key"`
	ETag     string    `json:"etag"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// List returns the objects whose keys start with prefix and have no slash after it.
func (b *Bucket) List(ctx context.Context, prefix string) ([]Object, error) {
	var objects []Object
	for info := range b.client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: prefix}) {
		if info.Err != nil {
			return nil, explain(ctx, info.Err)
		}
		if !strings.HasSuffix(info.Key, "/") {
			objects = append(objects, Object{Key: info.Key, ETag: info.ETag, Size: info.Size, Modified: info.LastModified})
		}
	}
	return objects, context.Cause(ctx)
}

// Put writes a JSON document.
func (b *Bucket) Put(ctx context.Context, key string, document []byte) error {
	options := minio.PutObjectOptions{ContentType: "application/json"}
	_, err := b.client.PutObject(ctx, b.Name, key, bytes.NewReader(document), int64(len(document)), options)
	return explain(ctx, err)
}

// maxCopy is the most that S3 copies in one request.
const maxCopy = 5 << 30

// Move copies an object and deletes it. If it has been replaced, the new object stays. It is safe to repeat.
// It fails with ErrRefused if the store will not copy or delete the object.
func (b *Bucket) Move(ctx context.Context, o Object, to string) error {
	err := b.copyIfUnchanged(ctx, o, to)
	if err == nil {
		err = b.deleteIfUnchanged(ctx, o)
	}
	err = b.explainListed(ctx, o, err)
	if errors.Is(err, errGone) {
		return nil
	}
	return err
}

func (b *Bucket) copyIfUnchanged(ctx context.Context, o Object, to string) error {
	current, err := b.client.StatObject(ctx, b.Name, o.Key, minio.StatObjectOptions{})
	if err != nil {
		return err
	}
	if current.ETag != o.ETag {
		return nil
	}

	from := minio.CopySrcOptions{Bucket: b.Name, Object: o.Key, MatchETag: o.ETag}
	into := minio.CopyDestOptions{Bucket: b.Name, Object: to}
	if o.Size > maxCopy {
		_, err = b.client.ComposeObject(ctx, into, from)
		return err
	}
	_, err = b.client.CopyObject(ctx, into, from)
	return err
}

// deleteIfUnchanged looks at the object again, since a copy can be slow and not every store heeds the condition on a
// delete.
func (b *Bucket) deleteIfUnchanged(ctx context.Context, o Object) error {
	current, err := b.client.StatObject(ctx, b.Name, o.Key, minio.StatObjectOptions{})
	if err != nil {
		return err
	}
	if current.ETag != o.ETag || current.LastModified.Unix() != o.Modified.Unix() {
		return nil
	}
	ctx = context.WithValue(ctx, ifMatchKey{}, o.ETag)
	return b.client.RemoveObject(ctx, b.Name, o.Key, minio.RemoveObjectOptions{})
}

// ifMatchKey is the context's key for the ETag that an object must have to be deleted.
type ifMatchKey struct{}

// conditionalDeletes puts a context's ETag on a delete request, since the client has no option for that.
type conditionalDeletes struct{ next http.RoundTripper }

func (c conditionalDeletes) RoundTrip(r *http.Request) (*http.Response, error) {
	if etag, ok := r.Context().Value(ifMatchKey{}).(string); ok && r.Method == http.MethodDelete {
		r = r.Clone(r.Context())
		r.Header.Set("If-Match", `"`+etag+`"`)
	}
	return c.next.RoundTrip(r)
}
