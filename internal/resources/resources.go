// Package resources shares a run's memory and CPUs among the reader, the engine and the sink, and opens them.
package resources

import (
	"cmp"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/loader/loader/config"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/postgres"
	"github.com/loader/loader/sink/sqlite"
)

// Shares is a Tuning with its defaults filled in.
type Shares struct {
	config.Tuning
	Remote config.Remote
	// OnTask, if set, is told of each task that has finished.
	OnTask     func(engine.Task)
	batchBytes int
}

// Share fills in the defaults.
func Share(t config.Tuning) (Shares, error) {
	t.Workers = cmp.Or(t.Workers, runtime.GOMAXPROCS(0))
	t.MaxBatches = cmp.Or(t.MaxBatches, 4*t.Workers)
	if t.Memory == 0 {
		t.Memory = 1 << 30
		if limit, err := memlimit.FromCgroup(); err == nil {
			t.Memory = config.Size(min(uint64(t.Memory), limit/2))
		}
	}
	if t.TempDir != "" {
		if info, err := os.Stat(t.TempDir); err != nil || !info.IsDir() {
			return Shares{}, fault.Usage("--temp-dir %s is not a folder", t.TempDir)
		}
	}
	// A batch in flight is about four times its text: the chunk, its rows and their encoding.
	return Shares{Tuning: t, batchBytes: min(max(int(t.Memory)/(32*t.MaxBatches), 4<<10), 512<<10)}, nil
}

// NewGraph returns a graph that may hold what is left after batches in flight and the database's cache.
func (s Shares) NewGraph(pool *engine.Pool) *engine.Graph {
	memory := int(s.Memory)
	return engine.NewGraph(pool, engine.Options{
		Memory: memory - min(memory/2, 32<<20+memory/16), TempDir: s.TempDir, BatchBytes: s.batchBytes, MaxBatches: s.MaxBatches,
		FanIn: s.FanIn, OnTask: s.OnTask,
	})
}

// NewReader returns a reader of the input's files. The options give what Input does not.
func (s Shares) NewReader(in config.Input, stdin io.Reader, options reader.Options) (*reader.Reader, error) {
	if len(in.Files) == 0 {
		return nil, fault.Usage("name a file to read, or - for standard input")
	}
	options.Format, options.Encoding, options.Skip, options.NoHeader = reader.Format(in.Format), in.Encoding, in.Skip, in.NoHeader
	options.Footer = in.Footer
	options.Delimiter, options.Quote, options.Escape = byte(in.Delimiter), (*byte)(in.Quote), (*byte)(in.Escape)
	if in.Escape != nil && *in.Escape == *cmp.Or(in.Quote, new(config.Char('"'))) {
		options.Escape = new(byte) // a quote that escapes a quote is plain doubling
	}
	options.MaxRecord, options.BatchRows, options.BatchBytes, options.Stdin = int(in.MaxRecord), cmp.Or(s.BatchSize, options.BatchRows), s.batchBytes, stdin
	sources, err := s.sources(in, options.Sources)
	if err != nil {
		return nil, err
	}
	options.Sources = sources
	r, err := reader.New(in.Files, options)
	if errors.Is(err, reader.ErrUnknownEncoding) {
		err = fault.Usage("--encoding: %w", err)
	}
	return r, err
}

// OpenDB opens a path, a sqlite:// URL or a postgres:// URL. Errors never repeat a URL, which may hold a password.
func (s Shares) OpenDB(url string, waiting func()) (sink.DB, error) {
	options := sink.Options{Memory: min(max(int(s.Memory)/8, 2<<20), 128<<20), BatchBytes: s.batchBytes, TempDir: s.TempDir, Waiting: waiting}
	scheme, path, isURL := strings.Cut(cmp.Or(url, "loader.db"), "://")
	switch {
	case isURL && (scheme == "postgres" || scheme == "postgresql"):
		db, err := postgres.Open(url, options)
		if err != nil {
			return nil, fault.Usage("--db: %w", err)
		}
		return db, nil
	case isURL && scheme == "sqlite" && path != "":
		return sqlite.Open(path, options), nil
	case isURL || looksLikeConnection(scheme):
		return nil, fault.Usage("--db must be a file's path, sqlite://PATH or postgres://USER@HOST/DATABASE")
	default:
		return sqlite.Open(scheme, options), nil
	}
}

// looksLikeConnection keeps a mistyped URL, and its password, from becoming the name of a file.
func looksLikeConnection(path string) bool {
	for _, sign := range []string{"postgres:", "postgresql:", "password=", "dbname=", "host=", ":memory:"} {
		if strings.Contains(path, sign) {
			return true
		}
	}
	user, _, hasHost := strings.Cut(path, "@")
	return hasHost && strings.Contains(user, ":")
}
