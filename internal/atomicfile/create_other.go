//go:build !linux

package atomicfile

import "os"

var create = createNamed

func startWriteback(*os.File, int64, int64) {}
