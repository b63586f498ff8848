package browse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/schema/types"
)

// Selection picks rows.
type Selection struct {
	Filters []Filter
	// Key finds the rows whose key starts with this text or, if it is not text, has this value.
	Key string
}

// Filter is a condition on a column. Op is eq, ne, lt, le, gt, ge, contains, starts, null or notnull.
type Filter struct{ Column, Op, Value string }

// query is the conditions of a statement. Users' values only ever travel as parameters, and names come from the table.
type query struct {
	*Table
	conditions []string
	args       []batcher.Value
}

func (t *Table) where(s Selection) (q query, err error) {
	q.Table = t
	if key := strings.TrimSpace(s.Key); key != "" {
		if t.key == nil {
			return q, fault.Usage("%s has no key to search (use a filter)", t.Name)
		}
		op := "eq"
		if t.stored.Columns[t.key[0]].Type == batcher.TypeText {
			op = "starts"
		}
		if q.filter(Filter{t.Key[0], op, key}) != nil { // no key is of that form
			q.conditions, q.args = []string{"1 = 0"}, nil
		}
	}
	for i := 0; i < len(s.Filters) && err == nil; i++ {
		err = q.filter(s.Filters[i])
	}
	return q, err
}

// name is qualified, since a database may take a bare name that it does not know for a text.
func (t *Table) name(position int) string {
	return "t." + t.db.Dialect().Quote(t.stored.Columns[position].Name)
}

func (t *Table) comparable(position int) string {
	return t.db.Dialect().Comparable(t.name(position), t.stored.Columns[position])
}

func (t *Table) list(positions []int) string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = t.db.Dialect().Readable(t.name(position), t.stored.Columns[position])
	}
	return strings.Join(names, ", ")
}

func (q *query) param(v batcher.Value) string {
	q.args = append(slices.Clip(q.args), v)
	return fmt.Sprint("$", len(q.args))
}

func (q *query) add(parts ...string) {
	q.conditions = append(slices.Clip(q.conditions), strings.Join(parts, " "))
}

// equal adds a condition that holds for NULL too.
func (q *query) equal(position int, v batcher.Value) {
	if v.Missing() {
		q.add(q.name(position), "IS NULL")
	} else {
		q.add(q.name(position), "=", q.param(v))
	}
}

var operators = map[string]string{"eq": "=", "ne": "IS DISTINCT FROM", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}

var likeEscapes = strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`)

func (q *query) filter(f Filter) error {
	position, err := q.column(f.Column)
	if err != nil {
		return err
	}
	if !utf8.ValidString(f.Value) || strings.ContainsRune(f.Value, 0) {
		return fault.Usage("the value for column %s is not text", f.Column)
	}
	name, text := q.name(position), "CAST("+q.name(position)+" AS TEXT)"
	switch pattern := likeEscapes.Replace(f.Value) + "%"; {
	case f.Op == "null":
		q.add(name, "IS NULL")
	case f.Op == "notnull":
		q.add(name, "IS NOT NULL")
	case f.Op == "contains":
		q.add("lower("+text+") LIKE lower("+q.param(batcher.TextValue("%"+pattern))+")", `ESCAPE '\'`)
	case f.Op == "starts":
		q.add(q.db.Dialect().StartsWith(name, q.stored.Columns[position], f.Value, q.param))
	case operators[f.Op] != "":
		return q.compare(position, operators[f.Op], f.Value)
	default:
		return fault.Usage("%q is not an op (use eq, ne, lt, le, gt, ge, contains, starts, null or notnull)", f.Op)
	}
	return nil
}

// compare reads the text as the column's values are read.
func (q *query) compare(position int, operator, text string) error {
	c := q.stored.Columns[position]
	v := batcher.TextValue(text)
	dialect := q.db.Dialect()
	kind := comparedAs(c, v)
	converter := types.Converter{Column: dialect.NewColumn(c.Name, kind), Declared: true}
	converter.Column.AnyZone = c.AnyZone
	converted, err := converter.Convert(v, new([]byte))
	if err != nil || converted.Missing() {
		return fault.Usage("column %s is of type %s, and %q is not", c.Name, c.Type, types.Excerpt(v))
	}
	parameter := q.param(converted)
	if c.Type == batcher.TypeInteger {
		parameter = dialect.Number(parameter, kind)
	}
	q.add(q.comparable(position), operator, parameter)
	return nil
}

// comparedAs returns the type in which a text is compared with a column.
func comparedAs(c batcher.Column, text batcher.Value) batcher.Type {
	_, scale, isNumber := types.Digits(text.Data())
	isUntyped := c.Type == batcher.TypeOther && c.StoresAsGiven // A view's computed column can be such a one.
	switch {
	case c.Type == batcher.TypeJSON:
		return batcher.TypeText
	case c.Type == batcher.TypeInteger && scale > 0, isUntyped && isNumber && scale != 0:
		return batcher.TypeDecimal
	case isUntyped && isNumber:
		return batcher.TypeInteger
	}
	return c.Type
}

// run selects from the table, with the rest of the statement after the conditions.
func (q *query) run(ctx context.Context, selected, rest string, visit func(*batcher.Batch) error) error {
	statement := "SELECT " + selected + " FROM " + q.db.Quoted() + " t"
	if len(q.conditions) > 0 {
		statement += " WHERE " + strings.Join(q.conditions, " AND ")
	}
	return q.db.Query(ctx, statement+" "+rest, q.args, visit)
}

// Count returns the number of rows selected. It reads them all.
func (t *Table) Count(ctx context.Context, s Selection) (count int64, err error) {
	q, err := t.where(s)
	if err != nil {
		return 0, err
	}
	err = q.run(ctx, "count(*)", "", func(b *batcher.Batch) error {
		for _, row := range b.Rows {
			count = row.Value(0).Int()
		}
		return nil
	})
	return count, err
}
