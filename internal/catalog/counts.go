package catalog

import "iter"

// Counts says what became of the rows. Read, with any that joins added, is the sum of the next six.
type Counts struct {
	Read       int64 `json:"read"`
	Inserted   int64 `json:"inserted"`
	Updated    int64 `json:"updated"`
	Unchanged  int64 `json:"unchanged"`
	Duplicates int64 `json:"duplicates"`
	Filtered   int64 `json:"filtered"`
	Rejected   int64 `json:"rejected"`
	Deleted    int64 `json:"deleted"`
	// Retired counts the rows that the files lack, and that were updated in place of being deleted.
	Retired int64 `json:"retired"`
}

// Changed returns the number of rows written.
func (c *Counts) Changed() int64 { return c.Inserted + c.Updated + c.Deleted + c.Retired }

// Outcomes lists the counts but Read, by name.
func (c *Counts) Outcomes() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		names := []string{"inserted", "updated", "unchanged", "duplicates", "filtered", "rejected", "deleted"}
		for i, count := range c.fields()[1:] {
			if !yield(names[i], *count) {
				return
			}
		}
		yield("retired", c.Retired)
	}
}

// fields lists the counts that have columns, in the order of those.
func (c *Counts) fields() []*int64 {
	return []*int64{&c.Read, &c.Inserted, &c.Updated, &c.Unchanged, &c.Duplicates, &c.Filtered, &c.Rejected, &c.Deleted}
}

// Add adds another's counts.
func (c *Counts) Add(other Counts) {
	for i, count := range other.fields() {
		*c.fields()[i] += *count
	}
	c.Retired += other.Retired
}
