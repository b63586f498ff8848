package btree

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback sets the disk going, so that the final fsync has little left to wait for. That fsync reports any error.
func startWriteback(file *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE)
}
