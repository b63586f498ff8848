package bucket

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"

	"github.com/minio/minio-go/v7"
)

var (
	// errGone is the error for an object that does not exist, or is no longer the one that was asked for.
	errGone = errors.New("there is no such object, or it has been replaced")
	// ErrUnavailable marks a fault of the store, the network or the login, for which no object is to blame.
	ErrUnavailable = errors.New("S3 failed")
	// ErrRefused marks a request that the store turns down for one object, and would turn down again.
	ErrRefused = errors.New("S3 refuses this object")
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

// explainListed is explain for a request about an object that has been listed. A login that has failed gets the same
// answers as an object that is denied, so the object is blamed only if its prefix can still be listed.
func (b *Bucket) explainListed(ctx context.Context, o Object, err error) error {
	response := minio.ToErrorResponse(err)
	if !isRefusal(response) || !b.canList(ctx, o.Key) {
		return explain(ctx, err)
	}
	return fmt.Errorf("%w: %s (%s)", ErrRefused, err.Error(), response.Code)
}

// refusalStatuses are those for an object that is denied, archived, locked, or encrypted with a key that is not to
// be had. A store that is busy or broken has others.
var refusalStatuses = []int{
	http.StatusBadRequest,
	http.StatusForbidden,
	http.StatusMethodNotAllowed,
	http.StatusGone,
	http.StatusUnavailableForLegalReasons,
}

// passingCodes can come with one of refusalStatuses, and yet say nothing about the object.
var passingCodes = []string{
	"ExpiredToken", "InvalidToken", "TokenRefreshRequired", "InvalidAccessKeyId", "RequestTimeTooSkewed",
	"RequestTimeout", "SlowDown", "Throttling", "ThrottlingException", "RequestLimitExceeded", "RequestThrottled",
	"KMS.ThrottlingException", "KMS.KMSInternalException", "KMS.DependencyTimeoutException",
}

func isRefusal(response minio.ErrorResponse) bool {
	return slices.Contains(refusalStatuses, response.StatusCode) && !slices.Contains(passingCodes, response.Code)
}

// canList reports whether the store lists the prefix that a key is in.
func (b *Bucket) canList(ctx context.Context, key string) bool {
	prefix, _ := path.Split(key)
	for first := range b.client.ListObjectsIter(ctx, b.Name, minio.ListObjectsOptions{Prefix: prefix, MaxKeys: 1}) {
		return first.Err == nil
	}
	return ctx.Err() == nil
}
