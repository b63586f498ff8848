package postgres

import (
	"context"
	"fmt"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

func (t *table) Find(
	ctx context.Context, d *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	found := batcher.New(nil)
	if len(keys) == 0 {
		return found, nil
	}
	input := newArrays(t, len(keys))
	condition := input.addKeys(d, options.By, keys)

	// A lateral subquery that cannot be flattened makes each key an index probe, whatever the statistics say.
	fence := "OFFSET 0"
	if options.Lock {
		fence = "FOR NO KEY UPDATE"
	}
	probe := fmt.Sprintf("SELECT %s FROM %s t WHERE %s %s", selection(d, options.Columns), t.Quoted(), condition, fence)
	statement := fmt.Sprintf("SELECT k.place, found.* FROM %s, LATERAL (%s) found", input.source(), probe)
	if _, err := input.run(ctx, statement, columnKinds(d, options.Columns), found); err != nil {
		return nil, err
	}
	return found, nil
}

func (t *table) Cascade(ctx context.Context, d *sink.Definition, locators []batcher.Row) (sink.CascadeEffect, error) {
	foreignKeys, err := t.ask(ctx, "cascades")
	if err != nil || len(foreignKeys) == 0 {
		return sink.CascadeEffect{}, err
	}
	input := newArrays(t, len(locators))
	condition := input.addKeys(d, d.Locator, locators)
	located := fmt.Sprintf("SELECT k.place FROM %s JOIN %s t ON %s", input.source(), t.Quoted(), condition)

	// The lock keeps out new children between this look and the delete.
	if _, err := input.positions(ctx, located+" FOR UPDATE OF t"); err != nil {
		return sink.CascadeEffect{}, err
	}

	var effect sink.CascadeEffect
	for _, foreignKey := range foreignKeys {
		child := foreignKey.Value(0).String()
		join := foreignKey.Value(1).String()
		deletesOwnRows := isTrue(foreignKey.Value(2))
		if deletesOwnRows {
			join += " AND " + quote.Distinct(d, "t", "child")
		}

		statement := fmt.Sprintf("%s WHERE EXISTS (SELECT FROM %s child WHERE %s)", located, child, join)
		parents, err := input.positions(ctx, statement)
		if err != nil {
			return sink.CascadeEffect{}, err
		}
		if deletesOwnRows {
			effect.Parents = append(effect.Parents, parents...)
		} else if len(parents) > 0 {
			effect.Table = child
		}
	}
	return effect, nil
}
