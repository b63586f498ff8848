package load

import (
	"github.com/loader/loader/internal/load/rowkey"
)

// SetHash replaces the hash of keys.
func (j *Job) SetHash(hash rowkey.Hash) { j.hash = hash }
