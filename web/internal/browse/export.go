package browse

import (
	"context"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
)

// Export visits every row that is selected, in order. With forJSON, a number that a float would round becomes text.
func (t *Table) Export(ctx context.Context, s Selection, o Order, forJSON bool, visit func(*batcher.Batch) error) error {
	q, err := t.where(s)
	if err != nil {
		return err
	}
	terms, _, err := t.terms(o)
	if err != nil {
		return err
	}
	schema := &batcher.Schema{Names: t.stored.Names(t.visible)}
	return q.run(ctx, t.list(t.visible), t.orderBy(terms, o.Descending), func(b *batcher.Batch) error {
		out := batcher.New(schema)
		defer out.Release()
		var values []batcher.Value
		for _, row := range b.Rows {
			values = row.AppendValues(values[:0], len(t.Columns))
			for i, v := range values {
				if t.Columns[i].Type == batcher.TypeBoolean && v.Kind == batcher.Integer && v.Bits <= 1 { // A database with no booleans stores 0 and 1.
					values[i].Kind = batcher.Boolean
				} else if forJSON && isLong(v) {
					values[i] = batcher.TextValue(v.String())
				}
			}
			out.Add(0, nil, values...)
		}
		return visit(out)
	})
}

// isLong reports whether a number is past what every JSON parser keeps.
func isLong(v batcher.Value) bool {
	if v.Kind == batcher.Number {
		f, err := strconv.ParseFloat(v.String(), 64)
		exact, _ := decimal.NewFromString(v.String())
		return err != nil || !decimal.NewFromFloat(f).Equal(exact)
	}
	return v.Kind == batcher.Integer && (v.Int() > 1<<53 || v.Int() < -1<<53)
}
