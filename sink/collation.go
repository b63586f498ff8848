package sink

import (
	"context"

	"github.com/loader/loader/batcher"
)

// Collator is a Table whose keys can be the same without being spelt alike, as those that ignore case are.
// Its definition marks each column of which that may be true as Collated.
type Collator interface {
	// Collation says how the table compares the key that has these columns: as its unique index on them does, or with
	// no such index as the columns themselves do. It returns nil if that is by their exact values.
	Collation(ctx context.Context, d *Definition, key []int) (Collation, error)
}

// Collation gives each key a form. Two keys have the same form if, and only if, the table takes them for one key once
// the spaces and tabs around their texts are gone. NULL is a value like any other.
type Collation interface {
	// Forms returns the form of each key, as Bytes. A key has a converted value for each column, in order.
	// One that the database cannot read gets a form that no other key has.
	Forms(ctx context.Context, keys []batcher.Row) ([]batcher.Value, error)
}
