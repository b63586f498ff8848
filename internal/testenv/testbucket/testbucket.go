// Package testbucket gives tests empty buckets, in a SeaweedFS on loopback that they share.
package testbucket

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
)

// create waits until the bucket takes objects. The server is slow to start, and then to give a bucket its volumes.
func (b Bucket) create() error {
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		_ = server.client.MakeBucket(b.t.Context(), b.Name, minio.MakeBucketOptions{})
		err := b.put("ready", "x")
		if err == nil {
			return server.client.RemoveObject(b.t.Context(), b.Name, "ready", minio.RemoveObjectOptions{})
		}
		if time.Now().After(deadline) {
			return err
		}
	}
}

// Bucket is a bucket for one test.
type Bucket struct {
	Name, Endpoint string
	t              testing.TB
}

// New makes a bucket. Without SeaweedFS, it skips the test or, under CI=true, fails it.
func New(t testing.TB) Bucket {
	t.Helper()
	if _, err := exec.LookPath("weed"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("this needs SeaweedFS's program, weed")
	}
	server.once.Do(func() { server.err = start() })
	if server.err != nil {
		t.Fatal("SeaweedFS did not start: ", server.err)
	}

	b := Bucket{Name: "test-" + strings.ToLower(rand.Text()), Endpoint: "http://" + server.address, t: t}
	if err := b.create(); err != nil {
		t.Fatal(err)
	}
	return b
}

// Put writes an object.
func (b Bucket) Put(key, text string) {
	b.t.Helper()
	if err := b.put(key, text); err != nil {
		b.t.Error(err)
	}
}

func (b Bucket) put(key, text string) error {
	body := strings.NewReader(text)
	_, err := server.client.PutObject(b.t.Context(), b.Name, key, body, body.Size(), minio.PutObjectOptions{})
	return err
}

// Keys lists the keys that start with a prefix.
func (b Bucket) Keys(prefix string) []string {
	b.t.Helper()
	var keys []string
	options := minio.ListObjectsOptions{Prefix: prefix, Recursive: true}
	for info := range server.client.ListObjectsIter(b.t.Context(), b.Name, options) {
		if info.Err != nil {
			b.t.Fatal(info.Err)
		}
		keys = append(keys, info.Key)
	}
	return keys
}
