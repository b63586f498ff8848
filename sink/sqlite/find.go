package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// Find has no need to lock rows, since the transaction holds the whole database.
func (t *table) Find(
	ctx context.Context, d *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	found, err := t.queryEach(t.selectBy(d, options.By, options.Columns), keys, len(options.By))
	if err != nil {
		return nil, err
	}
	return found, context.Cause(ctx)
}

// selectBy returns a query for some columns of the rows that have a key, whose values are its parameters.
func (t *table) selectBy(d *sink.Definition, key, columns []int) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", quote.List(d, columns), t.Quoted(), matching(d, key))
}

// matching returns a condition that each of some columns equals a parameter.
func matching(d *sink.Definition, positions []int) string {
	return strings.Join(equalsParameter(d, positions), " AND ")
}

// equalsParameter returns "name = ?" for each of some columns.
func equalsParameter(d *sink.Definition, positions []int) []string {
	terms := quote.Names(d, positions)
	for i := range terms {
		terms[i] += " = ?"
	}
	return terms
}

// queryEach runs a query once for each key, with that key's first values as its parameters.
// A result's line is the position of its key.
func (t *table) queryEach(query string, keys []batcher.Row, parameters int) (*batcher.Batch, error) {
	stmt, err := t.statements.get(query)
	if err != nil {
		return nil, err
	}
	found := batcher.New(nil)
	positions := firstPositions(parameters)
	for i, key := range keys {
		if err := stmt.Bind(key, positions); err != nil {
			return nil, err
		}
		if err := fetchAll(stmt, found, int64(i)); err != nil {
			return nil, err
		}
	}
	return found, nil
}
