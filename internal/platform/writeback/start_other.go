//go:build !linux

package writeback

import "os"

// Start does nothing, since only Linux has the system call.
func Start(*os.File, int64, int64) {}
