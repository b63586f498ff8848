//go:build !linux

// Package writeback starts the writing of a file to disk early.
package writeback

import "os"

// Start has no system call to make here.
func Start(*os.File, int64, int64) {}
