package load

import (
	"github.com/loader/loader/internal/load/rowkey"
)

// SetHash replaces the hash of keys.
func (j *Job) SetHash(hash rowkey.Hash) { j.test.hash = hash }

// SetDigestMask makes the index of digests compare only these bits.
func (j *Job) SetDigestMask(mask uint32) { j.test.digests.IndexMask = mask }

// SetAlwaysCaches keeps the digests of even a small table.
func (j *Job) SetAlwaysCaches(always bool) { j.test.digests.AlwaysCaches = always }

// SetAlwaysPatches makes even a small run patch its rows.
func (j *Job) SetAlwaysPatches(always bool) { j.test.alwaysPatches = always }
