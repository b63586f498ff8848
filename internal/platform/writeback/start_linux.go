package writeback

import (
	"os"

	"golang.org/x/sys/unix"
)

// Start asks the kernel to begin writing part of a file to disk, so that the final
// fsync has little left to wait for. That fsync reports any error.
func Start(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
