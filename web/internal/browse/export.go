package browse

import (
	"context"
	"strconv"

	"github.com/shopspring/decimal"

	"github.com/loader/loader/batcher"
)

// Export visits every row that is selected, in order. With forJSON, a number that a float would round becomes text.
func (t *Table) Export(
	ctx context.Context, s Selection, o Order, forJSON bool, visit func(*batcher.Batch) error,
) error {
	q, err := t.where(s)
	if err != nil {
		return err
	}
	order, err := t.resolveOrder(o)
	if err != nil {
		return err
	}

	columns := t.header.Columns
	schema := &batcher.Schema{Names: t.stored.Names(t.visible)}
	return q.run(ctx, t.selectList(t.visible), t.orderBy(order), func(b *batcher.Batch) error {
		out := batcher.New(schema)
		defer out.Release()

		var values []batcher.Value
		for _, row := range b.Rows {
			values = row.AppendValues(values[:0], len(columns))
			for i, v := range values {
				// A database with no booleans stores 0 and 1.
				if columns[i].Type == batcher.TypeBoolean && v.Kind == batcher.Integer && v.Bits <= 1 {
					values[i].Kind = batcher.Boolean
				} else if forJSON && floatWouldRound(v) {
					values[i] = batcher.TextValue(v.String())
				}
			}
			out.Add(0, nil, values...)
		}
		return visit(out)
	})
}

// maxExactInteger is the greatest integer up to which a float64 holds them all.
const maxExactInteger = 1 << 53

// floatWouldRound reports whether v is a number that a JSON parser may change, by reading it as a float64.
func floatWouldRound(v batcher.Value) bool {
	switch v.Kind {
	case batcher.Integer:
		return v.Int() > maxExactInteger || v.Int() < -maxExactInteger
	case batcher.Number:
		f, err := strconv.ParseFloat(v.String(), 64)
		if err != nil {
			return true
		}
		exact, _ := decimal.NewFromString(v.String())
		return !decimal.NewFromFloat(f).Equal(exact)
	default:
		return false
	}
}
