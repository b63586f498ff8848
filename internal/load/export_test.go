package load

// SetHash replaces the hash of keys.
func (j *Job) SetHash(hash func([]byte) uint64) { j.hash = hash }
