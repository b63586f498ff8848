package browse

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
)

// Grouping asks for an aggregate for each value of a column. Function is count, or sum, avg, min or max of the column Of.
type Grouping struct{ By, Function, Of string }

// Groups are the groups with the greatest aggregates. More says that there are others.
type Groups struct {
	Groups []Group `json:"groups"`
	More   bool    `json:"more"`
}

// Group is a value, its aggregate and the number of its rows.
type Group struct {
	Value     *string `json:"value"`
	Aggregate *string `json:"aggregate"`
	Rows      int64   `json:"rows"`
}

// Groups groups the rows that are selected.
func (t *Table) Groups(ctx context.Context, s Selection, g Grouping, limit int) (Groups, error) {
	result := Groups{Groups: []Group{}}
	q, err := t.where(s)
	if err != nil {
		return result, err
	}
	by, err := t.column(g.By)
	if err != nil {
		return result, err
	}
	aggregate, err := t.aggregate(g)
	if err != nil {
		return result, err
	}
	selected, rest := t.comparable(by)+", "+aggregate+", count(*)", fmt.Sprint("GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT ", limit+1)
	err = q.run(ctx, selected, rest, func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			v := row.Value(1)
			if v.Kind == batcher.Float && (g.Function == "sum" || g.Function == "avg") { // digits past 15 are the noise of adding floats
				rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', 15, 64), 64)
				v = batcher.FloatValue(rounded)
			}
			if result.More = len(result.Groups) == limit; !result.More {
				result.Groups = append(result.Groups, Group{catalog.Shown(t.stored.Columns[by], row.Value(0)), catalog.Shown(batcher.Column{}, v), row.Value(2).Int()})
			}
		}
		return nil
	})
	return result, err
}

func (t *Table) aggregate(g Grouping) (string, error) {
	if g.Function == "" || g.Function == "count" {
		return "count(*)", nil
	}
	if !slices.Contains([]string{"sum", "avg", "min", "max"}, g.Function) {
		return "", fault.Usage("%q is not count, sum, avg, min or max", g.Function)
	}
	of, err := t.column(g.Of)
	if err != nil {
		return "", err
	}
	if kind := t.stored.Columns[of].Type; !slices.Contains([]batcher.Type{batcher.TypeInteger, batcher.TypeDecimal, batcher.TypeOther}, kind) {
		return "", fault.Usage("%s needs numbers, and column %s is of type %s", g.Function, g.Of, kind)
	}
	numbers := t.list([]int{of})
	if g.Function == "avg" {
		return t.db.Dialect().Average(numbers), nil
	}
	return g.Function + "(" + numbers + ")", nil
}
