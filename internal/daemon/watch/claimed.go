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

// claimedFile is the File of a Folder.
type claimedFile struct {
	folder   *Folder
	id, name string
}

func (c claimedFile) arrival() Arrival { return Arrival{ID: c.id, Name: c.name, File: c} }

func (c claimedFile) path() string { return filepath.Join(c.folder.claimedDir, c.id, c.name) }

func (c claimedFile) Source() (source reader.Source, intact func() bool, err error) {
	before, err := os.Stat(c.path())
	if err != nil {
		return nil, nil, err
	}
	open := func(context.Context) (io.ReadCloser, error) { return os.Open(c.path()) }
	intact = func() bool {
		after, err := os.Stat(c.path())
		if err != nil {
			return false
		}
		return after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) && !beingWritten(c.path())
	}
	return reader.FromFunc(c.name, before.Size(), open), intact, nil
}

// IsWaiting is always true, since the folder's lock keeps other daemons out.
func (claimedFile) IsWaiting(context.Context, sink.Querier) (bool, error) { return true, nil }

func (c claimedFile) Archive(_ context.Context, report []byte, succeeded bool) (string, error) {
	dir := c.folder.failedDir
	if succeeded {
		dir = c.folder.doneDir
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", err
	}

	to := filepath.Join(dir, archivedName(c.id, c.name))
	err := atomicfile.Write(to+reportEnding, func(out io.Writer) error {
		_, err := out.Write(report)
		return err
	})
	if err != nil {
		return "", err
	}
	if err := move(c.path(), to); err != nil {
		return "", err
	}
	_ = os.Remove(filepath.Dir(c.path())) // If the empty folder stays, the next Claim removes it.
	return to, nil
}

// move renames a file or, across file systems, removes it once a copy is durable.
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
	if err != nil {
		return err
	}
	if err := syncFolders(filepath.Dir(to)); err != nil {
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
		syncErr := folder.Sync()
		if err := errors.Join(syncErr, folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
