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

// SQLite looks for the children of each row that is deleted or given another key. With no index on their columns, it
// reads their whole table each time. A scaffold is such an index that lasts only until the commit, so nobody sees it.

// searchesPerScaffold is about how many times a table can be read in the time that it takes to index it.
const searchesPerScaffold = 50

// expectSearches builds a scaffold for a key, once the children of enough rows are to be looked for.
func (t *table) expectSearches(ctx context.Context, d *sink.Definition, key *foreignKey, rows int) error {
	wasDecided := key.searches >= searchesPerScaffold
	key.searches += rows
	if wasDecided || key.searches < searchesPerScaffold {
		return nil
	}

	plan, err := sink.Rows(ctx, t.tx.conn, "EXPLAIN QUERY PLAN "+t.selectChildren(d, key, "1", 1))
	if err != nil || slices.ContainsFunc(plan, searchesChildByIndex) {
		return err
	}
	terms := make([]string, len(key.from))
	for i, position := range findColumns(d, key.to) {
		terms[i] = term{collation: t.collationOf(position)}.sql(quote.Name(key.from[i]))
	}
	name := quote.Name(fmt.Sprintf("_loader_scaffold_%s_%d", key.child, key.id))
	t.tx.scaffolds = append(t.tx.scaffolds, name)
	const create = "CREATE INDEX IF NOT EXISTS %s ON %s (%s)"
	return t.tx.conn.exec(ctx, fmt.Sprintf(create, name, quote.Name(key.child), strings.Join(terms, ", ")))
}

// searchesChildByIndex reads a step of a query's plan. An automatic index would be built again for each row.
func searchesChildByIndex(step batcher.Row) bool {
	detail := step.Value(3).String()
	return strings.HasPrefix(detail, "SEARCH child USING") && !strings.HasPrefix(detail, "SEARCH child USING AUTOMATIC")
}

func (tx *transaction) dropScaffolds(ctx context.Context) error {
	for _, name := range tx.scaffolds {
		if err := tx.conn.exec(ctx, "DROP INDEX IF EXISTS "+name); err != nil {
			return err
		}
	}
	return nil
}

// expectDeferredSearches is for any kind of change. While a deferred key lacks a parent, SQLite also looks for the
// children of each row that is inserted.
func (t *table) expectDeferredSearches(ctx context.Context, d *sink.Definition, rows int) error {
	if !t.tx.conn.engine.HasDeferredViolations() {
		return nil
	}
	for _, key := range t.fromChildren {
		if err := t.expectSearches(ctx, d, key, rows); err != nil {
			return err
		}
	}
	return nil
}
