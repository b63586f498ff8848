package sqlite

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// describePassive lists the columns that are Passive. It needs the rest of the table's description.
func (t *table) describePassive(ctx context.Context, d *sink.Definition) ([]int, error) {
	isGenerated := func(c batcher.Column) bool { return c.Generated }
	if t.reactions.hasTriggers || len(d.SelfReferences) > 0 || slices.ContainsFunc(d.Columns, isGenerated) {
		return nil, nil
	}
	constrained := slices.Concat(slices.Concat(d.Keys...), d.Locator)

	// No pragma gives the columns of an index's expressions or condition, so any word that names one counts.
	indexes, err := t.ask(ctx, "written unique indexes")
	if err != nil {
		return nil, err
	}
	for _, index := range indexes {
		for _, token := range tokenise(index.Value(0).String()) {
			constrained = append(constrained, findColumn(d, unquote(token)))
		}
	}
	return slices.DeleteFunc(d.All(), func(position int) bool { return slices.Contains(constrained, position) }), nil
}
