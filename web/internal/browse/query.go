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
	"github.com/loader/loader/sink"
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

func (t *Table) isPostgres() bool { return t.db.Traits().Dialect == sink.Postgres }

// name is qualified, or SQLite would take a name that it does not know for a text.
func (t *Table) name(position int) string { return "t." + sink.Quote(t.stored.Columns[position].Name) }

// comparable is name, but as text for a type that PostgreSQL may have no order for.
func (t *Table) comparable(position int) string {
	c := t.stored.Columns[position]
	if t.isPostgres() && slices.Contains([]string{"json", "json[]", "xml", "point", "line", "lseg", "box", "path", "polygon", "circle"}, c.Native) {
		return t.name(position) + "::text"
	}
	return t.name(position)
}

func (t *Table) list(positions []int) string {
	names := make([]string, len(positions))
	for i, position := range positions {
		if names[i] = t.name(position); t.isPostgres() && t.stored.Columns[position].Native == "money" {
			names[i] += "::numeric"
		}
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
	case f.Op == "starts" && q.isPostgres():
		q.add(text, "LIKE", q.param(batcher.TextValue(pattern)))
	case f.Op == "starts": // SQLite's LIKE ignores case, and so cannot use the index
		if q.stored.Columns[position].Type == batcher.TypeText {
			text = name
		}
		q.add(text, ">=", q.param(batcher.TextValue(f.Value)), "AND", text, "<", q.param(batcher.TextValue(f.Value+string(utf8.MaxRune))))
	case operators[f.Op] != "":
		return q.compare(position, operators[f.Op], f.Value)
	default:
		return fault.Usage("%q is not an op (use eq, ne, lt, le, gt, ge, contains, starts, null or notnull)", f.Op)
	}
	return nil
}

// compare reads the text as the column's values are read.
func (q *query) compare(position int, operator, text string) error {
	c, v, name := q.stored.Columns[position], batcher.TextValue(text), q.comparable(position)
	kind, cast := c.Type, ""
	switch _, scale, isNumber := types.Digits(v.Data()); {
	case kind == batcher.TypeOther && isNumber && !q.isPostgres(), kind == batcher.TypeInteger && scale > 0:
		if kind, cast = batcher.TypeDecimal, "::numeric"; scale == 0 {
			kind = batcher.TypeInteger // in SQLite, a computed column of a view has no type
		}
	case kind == batcher.TypeInteger:
		cast = "::bigint"
	case kind == batcher.TypeJSON:
		kind = batcher.TypeText
	}
	converter := types.Converter{Column: batcher.Column{Type: kind, AnyZone: c.AnyZone, StoresAsGiven: !q.isPostgres()}, Declared: true}
	if !q.isPostgres() {
		converter.Column.Bits, cast = 64, ""
	}
	converted, err := converter.Convert(v, new([]byte))
	if err != nil || converted.Missing() {
		return fault.Usage("column %s is of type %s, and %q is not", c.Name, c.Type, types.Excerpt(v))
	}
	q.add(name, operator, q.param(converted)+cast)
	return nil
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
