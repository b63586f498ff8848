package ordering

import (
	"fmt"
	"sync"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// Keys makes the keys of one sort. It is safe for concurrent use.
type Keys struct {
	Columns []Column
	once    sync.Once
	spread  spread

	mu       sync.Mutex
	profiles []types.Profile // of the cells that were compared as text
}

// NewKeys parses the columns to sort by. If numeric is set, every column that is not a date sorts as numbers.
func NewKeys(by []string, numeric bool) *Keys {
	k := new(Keys)
	for _, text := range by {
		c := parseColumn(text)
		c.Numeric = c.Numeric || numeric && !c.Date
		k.Columns = append(k.Columns, c)
	}
	return k
}

// Names returns the names of the columns.
func (k *Keys) Names() []string {
	var names []string
	for _, c := range k.Columns {
		names = append(names, c.Name)
	}
	return names
}

// For returns the keyer for a batch. The first batch that has rows is the sample that sets the spread.
func (k *Keys) For(b *batcher.Batch, places []columns.Place, rules *columns.Rules, numbers types.Converter) *Keyer {
	keyer := &Keyer{columns: k.Columns, places: places, rules: rules, numbers: numbers}
	if len(b.Rows) == 0 {
		return keyer
	}

	k.once.Do(func() {
		const sampleRows = 4096
		var sample [][]byte
		for _, row := range b.Rows[:min(len(b.Rows), sampleRows)] {
			if key, err := keyer.Append(nil, row); err == nil {
				sample = append(sample, key)
			}
		}
		k.spread = newSpread(sample)
	})
	keyer.spread = k.spread
	return keyer
}

// Watch profiles the cells of a batch that sort as text, so that Doubts can tell what they look like.
func (k *Keys) Watch(b *batcher.Batch, places []columns.Place, rules *columns.Rules) {
	profiles := make([]types.Profile, len(k.Columns))
	for i, c := range k.Columns {
		if c.Numeric || c.Date {
			continue
		}
		for _, row := range b.Rows {
			if v := places[i].Value(row); v.Kind <= batcher.Text && rules.HasValue(v) {
				profiles[i].Add(v, 0, &rules.Dates)
			}
		}
	}

	k.mu.Lock()
	defer k.mu.Unlock()
	for i := range k.profiles {
		profiles[i].Merge(&k.profiles[i])
	}
	k.profiles = profiles
}

// Doubts returns a note for each column that was sorted as text, and seems to hold numbers or dates.
func (k *Keys) Doubts() []string {
	const note = "column %s was sorted as text, in which 10 comes before 9 (write %[1]s:%s to sort it by value)"
	var notes []string
	for i := range k.profiles {
		if kind := k.profiles[i].SortsAs(); kind != "" {
			notes = append(notes, fmt.Sprintf(note, k.Columns[i].Name, kind))
		}
	}
	return notes
}

// AppendInteger does what Keyer.Append does, for a sort by one numeric column
// whose value is known to be a whole number of at most 18 digits.
func (k *Keys) AppendInteger(dst []byte, n int64) []byte {
	return k.spread.apply(be.AppendUint64(dst, integerKey(n)^k.inversion()), len(dst))
}

// Integer is the inverse of AppendInteger.
func (k *Keys) Integer(key []byte) int64 {
	return int64(k.spread.originalHead(key)^k.inversion()^signBit) / 2
}

// inversion returns the mask that reverses an integer's key if the sort is descending.
func (k *Keys) inversion() uint64 {
	if k.Columns[0].Descending {
		return ^uint64(0)
	}
	return 0
}
