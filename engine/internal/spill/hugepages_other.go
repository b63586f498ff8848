//go:build !linux

package spill

func adviseHugePages([]byte) {}
