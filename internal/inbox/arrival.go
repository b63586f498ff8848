package inbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/loader/loader/internal/atomicfile"
	"github.com/loader/loader/reader"
)

// Arrival is one coming of a file. The same name or content may come again, with another ID.
type Arrival struct {
	ID, Name string
	folder   *Folder
}

func (a Arrival) path() string { return filepath.Join(a.folder.claimed, a.ID, a.Name) }

// Source returns the file for reading. Intact then reports whether nobody has written to it since.
func (a Arrival) Source() (_ reader.Source, intact func() bool, err error) {
	before, err := os.Stat(a.path())
	if err != nil {
		return reader.Source{}, nil, err
	}
	open := func(context.Context) (io.ReadCloser, error) { return os.Open(a.path()) }
	return reader.Source{Size: before.Size(), Open: open}, func() bool {
		after, err := os.Stat(a.path())
		return err == nil && after.Size() == before.Size() && after.ModTime().Equal(before.ModTime()) && !beingWritten(a.path())
	}, nil
}

// Settle is how long to wait for a file that was not intact.
func (a Arrival) Settle() time.Duration { return a.folder.settle }

// maxName leaves room in a file's name for the ID and the report's ending.
const maxName = 200

// File moves the file to the done or the failed folder, after its report, and returns its new path. It can be repeated after a crash.
func (a Arrival) File(report []byte, done bool) (string, error) {
	folder := a.folder.failed
	if done {
		folder = a.folder.done
	}
	to := filepath.Join(folder, a.ID+"_"+strings.ToValidUTF8(a.Name[max(len(a.Name)-maxName, 0):], ""))
	err := os.MkdirAll(folder, 0o777)
	if err == nil {
		err = atomicfile.Write(to+".report.json", func(out io.Writer) error {
			_, err := out.Write(report)
			return err
		})
	}
	if err == nil {
		err = move(a.path(), to)
	}
	if err == nil {
		_ = os.Remove(filepath.Dir(a.path())) // or else the next Claim does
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
