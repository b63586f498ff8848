package watch

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// changeTime is when a file was last written or moved. Unlike its modification time, no copy can carry that over.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}

// beingWritten reports whether a process has the file open for writing, since the kernel then refuses
// a lease. It can tell only for the daemon's own user's files, or with CAP_LEASE.
func beingWritten(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // Closing the file also ends the lease.

	// A network file system may refuse a lease for reasons of its own.
	var system unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &system); err != nil {
		return false
	}
	if slices.Contains(networkFileSystems, uint32(system.Type)) {
		return false
	}

	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}

var networkFileSystems = []uint32{unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC}
