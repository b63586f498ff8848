package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// create opens a file with no name where it can, so that not even SIGKILL leaves it behind.
// Link then gives it the name draft.
func create(draft string) (file *os.File, link func() error, err error) {
	file, err = os.OpenFile(filepath.Dir(draft), os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return createNamed(draft)
	}
	link = func() error {
		unnamed := fmt.Sprint("/proc/self/fd/", file.Fd())
		return unix.Linkat(unix.AT_FDCWD, unnamed, unix.AT_FDCWD, draft, unix.AT_SYMLINK_FOLLOW)
	}
	return file, link, nil
}
