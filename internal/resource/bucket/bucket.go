// Package bucket reads and moves objects in S3, or in a store that speaks its protocol.
package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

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
		Creds:      findCredentials(endpoint == ""),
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

// findCredentials tries the environment, then the credentials file, and then, for Amazon alone, the machine's role.
func findCredentials(isAmazon bool) *credentials.Credentials {
	providers := []credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}
	if isAmazon && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") {
		providers = append(providers, new(credentials.IAM))
	}
	return credentials.NewChainCredentials(providers)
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

var (
	// errGone is the error for an object that does not exist, or is no longer the one that was asked for.
	errGone = errors.New("there is no such object, or it has been replaced")
	// ErrUnavailable marks a fault of the store or of the network, for which no object is to blame.
	ErrUnavailable = errors.New("S3 failed")
)

// explain turns the client's error into one of ours.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	response := minio.ToErrorResponse(err)
	if response.Code == "NoSuchKey" || response.StatusCode == http.StatusPreconditionFailed {
		return errGone
	}
	// The cause is not wrapped, or a reader would take an early end of the download for that of a compressed file.
	return fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
}
