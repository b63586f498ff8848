package atomicfile

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// create opens a file with no name where it can, so that not even SIGKILL leaves it behind. Name then calls it draft.
func create(draft string) (_ *os.File, name func() error, err error) {
	file, err := os.OpenFile(filepath.Dir(draft), os.O_WRONLY|unix.O_TMPFILE, 0o666)
	if err != nil {
		return createNamed(draft)
	}
	return file, func() error {
		return unix.Linkat(unix.AT_FDCWD, fmt.Sprint("/proc/self/fd/", file.Fd()), unix.AT_FDCWD, draft, unix.AT_SYMLINK_FOLLOW)
	}, nil
}
