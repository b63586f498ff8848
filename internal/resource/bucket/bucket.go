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

// Open reads s3://BUCKET/KEY, in which the key is not escaped. It does not connect.
func Open(name, endpoint string) (_ *Bucket, key string, err error) {
	bucket, key, _ := strings.Cut(strings.TrimPrefix(name, scheme), "/")
	if !IsURL(name) || bucket == "" || key == "" || strings.ContainsAny(bucket, ":@") {
		return nil, "", fault.Usage("an object is written s3://BUCKET/KEY (its server goes in --s3-endpoint, and its keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY)")
	}
	endpoint = cmp.Or(endpoint, os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
	server, err := url.Parse(cmp.Or(endpoint, "https://s3.amazonaws.com"))
	if err != nil || server.Scheme != "http" && server.Scheme != "https" || server.Host == "" || server.User != nil || strings.Trim(server.Path, "/") != "" {
		return nil, "", fault.Usage("--s3-endpoint must be https://HOST or http://HOST:PORT")
	}
	providers := []credentials.Provider{new(credentials.EnvAWS), new(credentials.FileAWSCredentials)}
	if endpoint == "" && !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true") { // the machine's role is for Amazon alone
		providers = append(providers, new(credentials.IAM))
	}
	client, err := minio.New(server.Host, &minio.Options{
		Creds: credentials.NewChainCredentials(providers), Secure: server.Scheme == "https", Transport: conditional{transport()},
		Region: cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")), MaxRetries: 4,
	})
	if err != nil {
		return nil, "", fault.Usage("--s3-endpoint: %w", err)
	}
	return &Bucket{bucket, client}, key, nil
}

// transport is shared, so that a daemon's runs leave no connections behind.
var transport = sync.OnceValue(func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.DisableCompression, t.ResponseHeaderTimeout = true, stallTimeout
	return t
})

// URL returns an object's name.
func (b *Bucket) URL(key string) string { return scheme + b.Name + "/" + key }

var (
	// errGone is the error for an object that does not exist, or is no longer the one that was asked for.
	errGone = errors.New("there is no such object, or it has been replaced")
	// ErrUnavailable marks a fault of the store or the way to it, which is none of an object's.
	ErrUnavailable = errors.New("S3 failed")
)

func explain(ctx context.Context, err error) error {
	switch response := minio.ToErrorResponse(err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case response.Code == "NoSuchKey" || response.StatusCode == http.StatusPreconditionFailed:
		return errGone
	default: // not wrapped, or a reader would take an early end for that of a compressed file
		return fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
	}
}
