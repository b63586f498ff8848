package browse

import (
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
)

// Order sorts rows by a column, or with none by the key. NULL goes where the database puts it.
type Order struct {
	Column     string
	Descending bool
}

// terms lists the columns that make the order total. Indexed says that an index has the rows in that order.
func (t *Table) terms(o Order) (terms []int, indexed bool, err error) {
	terms, indexed = t.key, !t.View
	if o.Column != "" {
		position, err := t.column(o.Column)
		if err != nil {
			return nil, false, err
		}
		i := slices.IndexFunc(t.stored.Keys, func(key []int) bool { return key[0] == position })
		if terms, indexed = []int{position}, i >= 0; indexed {
			terms = t.stored.Keys[i]
		}
	}
	rest := t.stored.Locator
	if t.View && o.Column != "" {
		rest = t.visible
	}
	for _, position := range rest {
		if !slices.Contains(terms, position) {
			terms = append(slices.Clip(terms), position)
		}
	}
	return terms, indexed, nil
}

func (t *Table) orderBy(terms []int, descending bool) string {
	if len(terms) == 0 {
		return ""
	}
	parts := make([]string, len(terms))
	for i, position := range terms {
		if parts[i] = t.comparable(position); descending {
			parts[i] += " DESC"
		}
	}
	return "ORDER BY " + strings.Join(parts, ", ")
}

// beyond splits the rows that follow one with these values into stretches, nearest first.
// Each is one range of an index, as a single condition with OR in it would not be.
func (q query) beyond(terms []int, values []batcher.Value, descending bool) (stretches []query) {
	if values == nil {
		return []query{q}
	}
	nullsFollow := q.db.Dialect().Traits().NullsLast != descending
	for i, position := range terms {
		rest, nulls := q, q
		nulls.equal(position, batcher.Value{})
		switch operator := map[bool]string{false: ">", true: "<"}[descending]; {
		case !values[i].Missing():
			if rest.add(q.name(position), operator, rest.param(values[i])); nullsFollow && !slices.Contains(q.stored.Locator, position) {
				stretches = append(stretches, nulls)
			}
			stretches = append(stretches, rest)
		case !nullsFollow:
			rest.add(q.name(position), "IS NOT NULL")
			stretches = append(stretches, rest)
		}
		q.equal(position, values[i])
	}
	slices.Reverse(stretches)
	return stretches
}
