//go:build !linux

package btree

import "os"

func startWriteback(*os.File, int64, int64) {}
