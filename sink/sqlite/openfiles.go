package sqlite

import (
	"errors"
	"os"
	"sync"
	"syscall"

	"github.com/loader/loader/sink/sqlite/internal/native"
)

// openFiles keeps the two copies of SQLite from harming each other. The C library's locks belong to the process, and
// the translation's to its own descriptors. They exclude each other as they should, with two exceptions:
//
//   - Closing any descriptor of a file drops the process's locks on it. So a connection of the translation stays open,
//     and idle, for as long as the C library has the file open.
//   - The translation cannot join a WAL that only this process's C library has open. So it waits for that to close.
var openFiles = fileUsers{connections: map[fileID]int{}, idle: map[fileID][]native.Engine{}}

type fileUsers struct {
	mu sync.Mutex
	// connections counts those of the C library.
	connections map[fileID]int
	idle        map[fileID][]native.Engine
}

// fileID is the same under each of a file's names. It is zero for a file that does not exist.
type fileID struct{ device, inode uint64 }

func identify(path string) fileID {
	info, err := os.Stat(path)
	if err != nil {
		return fileID{}
	}
	stat := info.Sys().(*syscall.Stat_t)
	return fileID{device: uint64(stat.Dev), inode: stat.Ino} //nolint:unconvert // Dev has another type on macOS.
}

// enter is called before the C library opens a file, and leave after it has closed it.
func (f *fileUsers) enter(file fileID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.connections[file]++
}

func (f *fileUsers) leave(file fileID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.connections[file]--
	f.closeIdle(file)
}

// retire closes a connection of the translation as soon as that is safe. It must have no transaction.
func (f *fileUsers) retire(file fileID, engine native.Engine) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle[file] = append(f.idle[file], engine)
	f.closeIdle(file)
}

func (f *fileUsers) closeIdle(file fileID) {
	if f.connections[file] > 0 {
		return
	}
	for _, engine := range f.idle[file] {
		_ = engine.Close()
	}
	delete(f.idle, file)
	delete(f.connections, file)
}

var errFileInUse = errors.New("this process has other connections to the file")

// admit calls connect with an idle connection of the translation, or with nil if a new one can be opened now.
// Using idle ones again keeps them from piling up under constant readers. A connection that fails is retired.
func (f *fileUsers) admit(file fileID, connect func(idle native.Engine) (native.Engine, error)) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	var idle native.Engine
	if len(f.idle[file]) > 0 {
		idle = f.idle[file][0]
		f.idle[file] = f.idle[file][1:]
	} else if f.connections[file] > 0 {
		return errFileInUse
	}

	engine, err := connect(idle)
	if err != nil && engine != nil {
		f.idle[file] = append(f.idle[file], engine)
		f.closeIdle(file)
	}
	return err
}
