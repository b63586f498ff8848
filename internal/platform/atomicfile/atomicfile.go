// Package atomicfile writes a file that appears whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/loader/loader/internal/platform/writeback"
)

// Write calls fill, and puts what it wrote in the place of path, keeping any mode that path has.
func Write(path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() { // a pipe or a device has nothing to replace
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(file), file.Close())
	}

	draft := filepath.Join(filepath.Dir(path), ".loader-"+rand.Text())
	file, link, err := create(draft)
	if err != nil {
		return explain(path, err)
	}
	defer func() {
		_ = file.Close()
		_ = os.Remove(draft)
	}()
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}

	if err := fill(&writer{file: file, path: path}); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return explain(path, err)
	}
	if err := link(); err != nil {
		return explain(path, err)
	}
	if err := os.Rename(draft, path); err != nil {
		return explain(path, err)
	}
	return nil
}

// createNamed opens a file that has its name from the start, so link has nothing to do.
func createNamed(draft string) (file *os.File, link func() error, err error) {
	file, err = os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	return file, func() error { return nil }, err
}

// writer sends data on to the disk as it comes, and names the final path in errors.
type writer struct {
	file *os.File
	path string
	size int64
}

func (w *writer) Write(p []byte) (int, error) {
	n, err := w.file.Write(p)
	if err != nil {
		return n, explain(w.path, err)
	}
	if n > 0 {
		writeback.Start(w.file, w.size, int64(n))
	}
	w.size += int64(n)
	return n, nil
}

// explain reports an error under the path that the user gave, not under the draft's.
func explain(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}
