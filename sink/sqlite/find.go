package sqlite

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// Find has no need to lock rows, since the transaction holds the whole database.
func (t *table) Find(
	ctx context.Context, d *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if c, ok := options.Collation.(*collation); ok {
		return c.find(t, d, keys, options)
	}
	query := t.selectWhere(d, options.Columns, quote.Where(t.matching(d, options.By), d, options.Where, literal))
	return t.statements.queryEach(query, keys, len(options.By))
}

// selectWhere returns a query for some columns, in which the table is called t.
func (t *table) selectWhere(d *sink.Definition, columns []int, condition string) string {
	return fmt.Sprintf("SELECT %s FROM %s t WHERE %s", quote.List(d, columns), t.Quoted(), condition)
}

// matching returns a condition that each of some columns equals a parameter.
func (t *table) matching(d *sink.Definition, positions []int) string {
	if slices.Equal(positions, d.Locator) {
		return t.isLocated(d)
	}
	conditions := equalsParameter(quote.Names(d, positions))
	if areExact(t.termsOf(positions)) {
		// An index can be exact although its columns are not, and is then of use only to an exact comparison.
		for i := range conditions {
			conditions[i] += " COLLATE " + binaryCollation
		}
	}
	return strings.Join(conditions, " AND ")
}

// equalsParameter returns "name = ?" for each of some quoted names.
func equalsParameter(names []string) []string {
	terms := make([]string, len(names))
	for i, name := range names {
		terms[i] = name + " = ?"
	}
	return terms
}
