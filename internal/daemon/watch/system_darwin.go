package watch

import (
	"io/fs"
	"syscall"
	"time"
)

func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctimespec.Unix())
}

// beingWritten is always false, since this system has no way to tell.
func beingWritten(string) bool { return false }
