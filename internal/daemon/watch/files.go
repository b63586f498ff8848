package watch

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/loader/loader/internal/platform/atomicfile"
	"github.com/loader/loader/reader"
	"github.com/loader/loader/sink"
)

// claimedFile is a file under a Folder's own.
type claimedFile struct {
	folder   *Folder
	id, name string
}

func (c claimedFile) arrival() Arrival { return Arrival{ID: c.id, Name: c.name, Claimed: c} }

func (c claimedFile) path() string { return filepath.Join(c.folder.claimed, c.id, c.name) }

func (c claimedFile) Source() (_ reader.Source, intact func() bool, err error) {
	before, err := os.Stat(c.path())
	if err != nil {
		return nil, nil, err
	}
	open := func(context.Context) (io.ReadCloser, error) { return os.Open(c.path()) }
	return reader.FromFunc(c.name, before.Size(), open), func() bool {
		after, err := os.Stat(c.path())
		return err == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) && !beingWritten(c.path())
	}, nil
}

// Waits is true, since the folder's lock keeps other daemons out.
func (claimedFile) Waits(context.Context, sink.Querier) (bool, error) { return true, nil }

func (c claimedFile) File(_ context.Context, report []byte, done bool) (string, error) {
	folder := c.folder.failed
	if done {
		folder = c.folder.done
	}
	to := filepath.Join(folder, filedName(c.id, c.name))
	err := os.MkdirAll(folder, 0o777)
	if err == nil {
		err = atomicfile.Write(to+reportEnding, func(out io.Writer) error {
			_, err := out.Write(report)
			return err
		})
	}
	if err == nil {
		err = move(c.path(), to)
	}
	if err == nil {
		_ = os.Remove(filepath.Dir(c.path())) // or else the next Claim does
	}
	return to, err
}

func move(from, to string) error {
	if err := os.Rename(from, to); !errors.Is(err, syscall.EXDEV) {
		return err
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	err = atomicfile.Write(to, func(out io.Writer) error {
		_, err := io.Copy(out, file)
		return err
	})
	if err == nil {
		err = syncFolders(filepath.Dir(to))
	}
	if err != nil {
		return err
	}
	return os.Remove(from)
}

func syncFolders(paths ...string) error {
	for _, path := range paths {
		folder, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
