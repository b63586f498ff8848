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

// NewKeys parses each of by. With numeric, all the columns are.
func NewKeys(by []string, numeric bool) *Keys {
	k := new(Keys)
	for _, text := range by {
		c := parse(text)
		c.Numeric = c.Numeric || numeric && !c.Date
		k.Columns = append(k.Columns, c)
	}
	return k
}

// Names returns the names of the columns.
func (k *Keys) Names() (names []string) {
	for _, c := range k.Columns {
		names = append(names, c.Name)
	}
	return names
}

// For returns the keyer for a batch. The first that has rows is the sample for the spread.
func (k *Keys) For(b *batcher.Batch, places []columns.Place, rules *columns.Rules, numbers types.Converter) *Keyer {
	keyer := &Keyer{columns: k.Columns, places: places, rules: rules, numbers: numbers}
	if len(b.Rows) == 0 {
		return keyer
	}
	k.once.Do(func() {
		var sample [][]byte
		for _, row := range b.Rows[:min(len(b.Rows), 4096)] {
			if key, err := keyer.Append(nil, row); err == nil {
				sample = append(sample, key)
			}
		}
		k.spread = newSpread(sample)
	})
	keyer.spread = k.spread
	return keyer
}

// Watch takes in a batch for Doubts.
func (k *Keys) Watch(b *batcher.Batch, places []columns.Place, rules *columns.Rules) {
	profiles := make([]types.Profile, len(k.Columns))
	for i, c := range k.Columns {
		for n := 0; n < len(b.Rows) && !c.Numeric && !c.Date; n++ {
			if v := places[i].Value(b.Rows[n]); v.Kind <= batcher.Text && rules.HasValue(v) {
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

// Doubts names the columns that were sorted as text, and seem to be something else.
func (k *Keys) Doubts() (notes []string) {
	for i := range k.profiles {
		if kind := k.profiles[i].SortsAs(); kind != "" {
			notes = append(notes, fmt.Sprintf("column %s was sorted as text, in which 10 comes before 9 (write %[1]s:%s to sort it by value)", k.Columns[i].Name, kind))
		}
	}
	return notes
}

// AppendInteger is Keyer.Append for a row whose one column, which is numeric, is known to hold a whole number of at most 18 digits.
func (k *Keys) AppendInteger(dst []byte, n int64) []byte {
	return k.spread.apply(be.AppendUint64(dst, integerKey(n)^k.inversion()), len(dst))
}

// Integer is the inverse of AppendInteger.
func (k *Keys) Integer(key []byte) int64 { return int64(k.spread.head(key)^k.inversion()^1<<63) / 2 }

func (k *Keys) inversion() uint64 {
	if k.Columns[0].Descending {
		return ^uint64(0)
	}
	return 0
}
