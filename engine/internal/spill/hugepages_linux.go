package spill

import "golang.org/x/sys/unix"

// adviseHugePages is a hint, so a kernel that refuses it costs only speed.
func adviseHugePages(slab []byte) { _ = unix.Madvise(slab, unix.MADV_HUGEPAGE) }
