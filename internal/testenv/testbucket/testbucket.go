// Package testbucket gives tests empty buckets, in a SeaweedFS on loopback that they share.
package testbucket

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/loader/loader/internal/testenv/testdb"
)

// The server's only login.
const (
	Key    = "loader-test"
	Secret = "loader-test-secret"
)

var server struct {
	once    sync.Once
	address string
	client  *minio.Client
	stop    func()
	err     error
}

// untilEOF runs the server until its input closes, so that it ends however the tests do.
const untilEOF = `"$@" >log 2>&1 & read -r _; kill -KILL $!; wait; rm -rf "$PWD"`

func start() error {
	folder, err := os.MkdirTemp("", "loader-s3-")
	if err != nil {
		return err
	}
	logins := fmt.Sprintf(`{"identities":[{"name":"test","credentials":[{"accessKey":%q,"secretKey":%q}],"actions":["Admin"]}]}`, Key, Secret)
	err = os.WriteFile(filepath.Join(folder, "logins.json"), []byte(logins), 0o600)
	cmd := exec.Command("sh", "-c", untilEOF, "sh", "weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3", "-s3.config=logins.json",
		"-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-master.telemetry=false", "-master.volumeSizeLimitMB=16", "-volume.max=500",
		"-master.raftHashicorp", "-master.electionTimeout=1s")
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port"} {
		port, failure := testdb.FreePort()
		cmd.Args, server.address, err = append(cmd.Args, "-"+flag+"="+port), "127.0.0.1:"+port, cmp.Or(err, failure)
	}
	cmd.Dir = folder
	leash, failure := cmd.StdinPipe()
	if err = cmp.Or(err, failure, cmd.Start()); err != nil {
		return err
	}
	server.stop = func() {
		_ = leash.Close()
		_ = cmd.Wait()
	}
	server.client, err = minio.New(server.address, &minio.Options{Creds: credentials.NewStaticV4(Key, Secret, ""), MaxRetries: 3})
	return err
}

// create waits until the bucket takes objects. The server is slow to start, and then to give a bucket its volumes.
func (b Bucket) create() error {
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		_ = server.client.MakeBucket(b.t.Context(), b.Name, minio.MakeBucketOptions{})
		_, err := server.client.PutObject(b.t.Context(), b.Name, "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		if err == nil {
			return server.client.RemoveObject(b.t.Context(), b.Name, "ready", minio.RemoveObjectOptions{})
		}
		if time.Now().After(deadline) {
			return err
		}
	}
}

// Stop stops the server, if a test has started it. Call it from TestMain.
func Stop() {
	if server.stop != nil {
		server.stop()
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
	b := Bucket{"test-" + strings.ToLower(rand.Text()), "http://" + server.address, t}
	if server.err != nil {
		t.Fatal("SeaweedFS did not start: ", server.err)
	}
	if err := b.create(); err != nil {
		t.Fatal(err)
	}
	return b
}

// Put writes an object.
func (b Bucket) Put(key, text string) {
	b.t.Helper()
	if _, err := server.client.PutObject(b.t.Context(), b.Name, key, strings.NewReader(text), int64(len(text)), minio.PutObjectOptions{}); err != nil {
		b.t.Error(err)
	}
}

// Keys lists the keys that start with a prefix.
func (b Bucket) Keys(prefix string) (keys []string) {
	b.t.Helper()
	for info := range server.client.ListObjectsIter(b.t.Context(), b.Name, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if info.Err != nil {
			b.t.Fatal(info.Err)
		}
		keys = append(keys, info.Key)
	}
	return keys
}
