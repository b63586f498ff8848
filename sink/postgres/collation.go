package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// collation has the server work out the form of a key, since only it knows its locales and its users' functions.
type collation struct {
	table *table
	// columns are those of the key, in its order.
	columns []batcher.Column
	parts   []keyPart
}

// Collation prefers an inexact index to an exact one on the same columns, since the table must satisfy both.
func (t *table) Collation(_ context.Context, d *sink.Definition, key []int) (sink.Collation, error) {
	c := &collation{table: t}
	for _, position := range key {
		column := d.Columns[position]
		c.columns = append(c.columns, column)
		c.parts = append(c.parts, keyPart{sql: quote.Name(column.Name), comparison: t.comparisons[column.Name]})
	}
	for _, index := range t.indexes {
		if !index.isOn(key) {
			continue
		}
		c.parts = index.parts
		if index.isInexact() {
			break
		}
	}
	if !slices.ContainsFunc(c.parts, keyPart.isInexact) {
		return nil, nil
	}
	return c, nil
}

func (c *collation) Forms(ctx context.Context, keys []batcher.Row) ([]batcher.Value, error) {
	forms := make([]batcher.Value, len(keys))
	try := func(from, to int) error {
		input := newArrays(c.table, to-from)
		form := c.form(c.addKeys(input, keys[from:to]))
		rows, err := input.query(ctx, fmt.Sprintf("SELECT k.place, %s FROM %s", form, input.source()), batcher.Bytes)
		for _, row := range rows {
			forms[from+int(row.Line())] = row.Value(0)
		}
		return err
	}
	refuse := func(i int, _ *serverError) { forms[i] = c.unreadableForm(keys[i]) }
	return forms, c.table.tx.conn.bisect(ctx, len(keys), try, refuse)
}

// unreadableForm starts with a quote, and so differs from every form of the server's, which start with a bracket.
func (c *collation) unreadableForm(key batcher.Row) batcher.Value {
	var form []byte
	for i := range c.columns {
		form = fmt.Appendf(form, "%q", key.Value(i).String())
	}
	return batcher.DataValue(batcher.Bytes, form)
}

// addKeys passes keys, and returns an expression for each of their columns.
func (c *collation) addKeys(input *arrays, keys []batcher.Row) []string {
	values := make([]string, len(c.columns))
	for i, column := range c.columns {
		values[i] = input.addColumn(keys, i, column)
	}
	return values
}

// match passes keys, and returns a condition that the row t has one. It is written as the index is, so as to use it.
func (c *collation) match(input *arrays, keys []batcher.Row) string {
	given := c.asRow(c.addKeys(input, keys))
	conditions := make([]string, len(c.parts))
	for i, part := range c.parts {
		const form = "%s OPERATOR(%s.=) (SELECT %s FROM %s)"
		conditions[i] = fmt.Sprintf(form, part.collate(part.sql), part.schema, part.sql, given)
	}
	return strings.Join(conditions, " AND ")
}

// storedForm returns an expression for the form of the row t's key.
func (c *collation) storedForm() string {
	values := make([]string, len(c.columns))
	for i, column := range c.columns {
		values[i] = "t." + quote.Name(column.Name)
	}
	return c.form(values)
}

// form returns an expression for the form of a key whose columns have these values.
func (c *collation) form(values []string) string {
	forms := make([]string, len(c.parts))
	for i, part := range c.parts {
		forms[i] = part.form()
	}
	return fmt.Sprintf("(SELECT ROW(%s)::text FROM %s)", strings.Join(forms, ", "), c.asRow(values))
}

// asRow returns a FROM item that gives values the names, types and collations of the key's columns, so that an index's
// expressions can read them. As in any key, texts are trimmed, and an empty one is the same as none.
func (c *collation) asRow(values []string) string {
	named := make([]string, len(values))
	for i, column := range c.columns {
		value := values[i]
		if c.table.holdsText(column) {
			value = fmt.Sprintf(`nullif(btrim(%s::text COLLATE "C", E' \t'), '')::%s`, value, c.table.baseType(column))
		}
		named[i] = c.table.comparisons[column.Name].collate(value) + " AS " + quote.Name(column.Name)
	}
	return "(SELECT " + strings.Join(named, ", ") + ") given"
}

// form returns SQL whose text is the same for two values just if the part takes them for the same.
func (p keyPart) form() string {
	text := "(" + p.sql + ")::text"
	switch {
	case p.isCitext(): // It folds case by the database's locale, whatever the column's collation.
		return fmt.Sprintf(`lower(%s COLLATE "default")`, text)
	case p.isNondeterministic: // SQL has no way to get a sort key, but a text's hash is that of its sort key.
		return fmt.Sprintf("hashtextextended(%s, 0), hashtextextended(%[1]s, 1)", p.collate(text))
	case p.typeName == "numeric":
		return "trim_scale(" + p.sql + ")"
	default:
		return p.sql
	}
}

// selectionWithForm returns a selection and its kinds, with the form of the row's key last if there is a collation.
func selectionWithForm(d *sink.Definition, positions []int, by sink.Collation) (string, []batcher.Kind) {
	selected := selection(d, positions)
	kinds := columnKinds(d, positions)
	c, isCollated := by.(*collation)
	if !isCollated {
		return selected, kinds
	}
	if selected != "" {
		selected += ", "
	}
	return selected + c.storedForm(), append(kinds, batcher.Bytes)
}
