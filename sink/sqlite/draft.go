package sqlite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/loader/loader/sink"
)

// draft is a new database that is built beside its final path. Nobody can see
// it, so it needs no journal: publishing it is the commit.
type draft struct {
	file         *os.File // locked for as long as the draft is ours
	path, target string
}

// publishing keeps this process's readers from a new database until its draft is
// closed, since closing any descriptor of a file drops the process's locks on it.
var publishing sync.RWMutex

var errDraftTaken = errors.New("another run is creating the database")

// openDraft returns nil if the database exists. It clears away the draft of a run that was killed.
func openDraft(target string) (*draft, error) {
	d := &draft{path: target + "-draft", target: target}
	if !exists(d.path) && !d.wanted() {
		return nil, nil
	}
	// A run was killed just as it published. Opening its draft would cost this process its locks.
	if old, err := os.Stat(d.path); err == nil {
		if published, err := os.Stat(target); err == nil && os.SameFile(old, published) {
			_ = os.Remove(d.path)
			return nil, nil
		}
	}
	var err error
	if d.file, err = os.OpenFile(d.path, os.O_RDWR|os.O_CREATE, 0o644); err != nil {
		return nil, d.explain(err)
	}
	err = syscall.Flock(int(d.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	held, _ := d.file.Stat()
	named, _ := os.Stat(d.path)
	if err != nil || !os.SameFile(held, named) {
		_ = d.file.Close()
		if err == nil || errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, errDraftTaken
		}
		return nil, d.explain(err)
	}
	// An old draft is unlinked and never emptied: it may be a second name of a published database.
	if held.Size() > 0 || !d.wanted() {
		if err := os.Remove(d.path); err != nil {
			return nil, errors.Join(d.explain(err), d.file.Close())
		}
		_ = d.file.Close()
		return openDraft(target)
	}
	return d, nil
}

// wanted is false if a deleted database left its WAL or journal, which SQLite would apply to ours.
func (d *draft) wanted() bool {
	return !slices.ContainsFunc([]string{"", "-wal", "-journal"}, func(suffix string) bool { return exists(d.target + suffix) })
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// publish gives the draft its name, durably, and never over a file that has appeared meanwhile.
func (d *draft) publish() error {
	const walMode, versionsAt = 2, 18
	if _, err := d.file.WriteAt([]byte{walMode, walMode}, versionsAt); err != nil {
		return d.explain(err)
	}
	if err := d.file.Sync(); err != nil {
		return d.explain(err)
	}
	publishing.Lock()
	defer publishing.Unlock()
	err := os.Link(d.path, d.target)
	if errors.Is(err, fs.ErrExist) || err != nil && exists(d.target) {
		return d.explain(errors.New("another program created it during the run (run the load again)"))
	}
	if err != nil { // the file system has no hard links
		if err := os.Rename(d.path, d.target); err != nil {
			return d.explain(err)
		}
		d.path = ""
	}
	d.discard()
	folder, err := os.Open(filepath.Dir(d.target))
	if err != nil {
		return d.explain(err)
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// discard drops the draft's own name. If that fails, the next run does it.
func (d *draft) discard() {
	if d.path != "" {
		_ = os.Remove(d.path)
	}
	_ = d.file.Close()
	d.path = ""
}

func (d *draft) explain(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return sink.Unavailable(fmt.Errorf("database %s: %w", d.target, err))
}
