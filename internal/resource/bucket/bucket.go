// Package bucket reads and moves objects in S3, or in a store that speaks its protocol.
package bucket

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/loader/loader/internal/platform/fault"
)

const scheme = "s3://"

// IsURL reports whether a name is meant for an object.
func IsURL(name string) bool { return strings.HasPrefix(name, scheme) }

// Bucket is one bucket. It is safe for concurrent use.
type Bucket struct {
	Name   string
	client *minio.Client
}

// Open returns the bucket and the key that s3://BUCKET/KEY names. The key is not escaped. It does not connect.
func Open(name, endpoint string) (b *Bucket, key string, err error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(name, scheme), "/")
	if !IsURL(name) || bucket == "" || key == "" || strings.ContainsAny(bucket, ":@") {
		return nil, "", fault.Usage("an object is written s3://BUCKET/KEY " +
			"(its server goes in --s3-endpoint, and its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)")
	}
	client, err := newClient(cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL")))
	if err != nil {
		return nil, "", err
	}
	return &Bucket{Name: bucket, client: client}, key, nil
}

// newClient returns a client of the store at endpoint, or of Amazon's if that is empty.
func newClient(endpoint string) (*minio.Client, error) {
	server, err := url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if err != nil || !isServer(server) {
		return nil, fault.Usage("--s3-endpoint must be https://HOST or http://HOST:PORT")
	}
	client, err := minio.New(server.Host, &minio.Options{
		Creds:      findCredentials(server),
		Secure:     server.Scheme == "https",
		Transport:  conditionalDeletes{next: transport()},
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 4,
	})
	if err != nil {
		return nil, fault.Usage("--s3-endpoint: %w", err)
	}
	return client, nil
}

// isServer reports whether a URL names a web server and nothing more.
func isServer(u *url.URL) bool {
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	return isWeb && u.Host != "" && u.User == nil && strings.Trim(u.Path, "/") == ""
}

// transport is shared, so that a daemon's runs leave no connections behind.
var transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression = true
	t.ResponseHeaderTimeout = stallTimeout
	return t
})

// URL returns an object's name.
func (b *Bucket) URL(key string) string { return scheme + b.Name + "/" + key }
