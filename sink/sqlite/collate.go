package sqlite

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
)

// collation is the [sink.Collation] of one key. It does not use the transaction's connection, so a table whose pages
// are read by several feeds can have one too.
type collation struct {
	key []int
	// types and terms follow the key.
	types      []batcher.Type
	terms      []term
	calculator *calculator
}

func (t *table) Collation(_ context.Context, d *sink.Definition, key []int) (sink.Collation, error) {
	terms := t.termsOf(key)
	if areExact(terms) {
		return nil, nil
	}
	c := &collation{key: key, terms: terms, calculator: &t.tx.calculator}
	for _, position := range key {
		c.types = append(c.types, d.Columns[position].Type)
	}
	return c, nil
}

// termsOf returns how the table compares a key. An index that ignores case counts for more than an exact one beside
// it, since it would refuse the second spelling.
func (t *table) termsOf(key []int) []term {
	var terms []term
	for _, index := range t.indexes {
		if own := index.termsFor(key); own != nil && areExact(terms) {
			terms = own
		}
	}
	if terms != nil {
		return terms
	}
	for _, position := range key {
		terms = append(terms, term{column: position, collation: t.collationOf(position)})
	}
	return terms
}

func areExact(terms []term) bool {
	return !slices.ContainsFunc(terms, func(t term) bool { return !t.isExact() })
}

func (c *collation) Forms(ctx context.Context, keys []batcher.Row) ([]batcher.Value, error) {
	forms, err := c.formsAt(keys, 0)
	if err != nil {
		return nil, err
	}
	return forms, context.Cause(ctx)
}

// formsAt returns the forms of rows that have the key's values from a position on.
func (c *collation) formsAt(rows []batcher.Row, first int) ([]batcher.Value, error) {
	indexed, err := c.indexed(rows, first)
	if err != nil {
		return nil, err
	}
	defer indexed.Release()

	forms := make([]batcher.Value, len(rows))
	var all, part []byte
	for i, row := range indexed.Rows {
		start := len(all)
		for j, t := range c.terms {
			part = appendPart(part[:0], row.Value(j), c.types[j], t.collation)
			all = binary.AppendUvarint(all, uint64(len(part)))
			all = append(all, part...)
		}
		forms[i] = batcher.DataValue(batcher.Bytes, all[start:])
	}
	return forms, nil
}

// indexed returns what the index would hold for each row's key, once that is trimmed.
func (c *collation) indexed(rows []batcher.Row, first int) (*batcher.Batch, error) {
	keys := batcher.New(nil)
	for _, row := range rows {
		keys.Begin(0, nil, len(c.terms))
		for i := range c.terms {
			keys.Set(i, trimmed(row.Value(first+i)))
		}
		keys.End()
	}
	if !slices.ContainsFunc(c.terms, func(t term) bool { return t.expression != nil }) {
		return keys, nil
	}
	defer keys.Release()
	return c.calculator.calculate(c.terms, keys.Rows)
}

func isText(v batcher.Value) bool { return !v.Missing() && v.Kind < batcher.Bytes }

func trimmed(v batcher.Value) batcher.Value {
	if !isText(v) {
		return v
	}
	return batcher.DataValue(v.Kind, bytes.Trim(v.Data(), " \t"))
}

// appendPart appends the form of one value. As in a key with no collation, an empty text is the same as NULL.
func appendPart(dst []byte, v batcher.Value, t batcher.Type, collation string) []byte {
	switch {
	case v.Kind == batcher.Boolean:
		return batcher.IntegerValue(v.Int()).AppendText(dst)
	case !isText(v):
		return v.AppendText(dst)
	case t == batcher.TypeTimestamp || t == batcher.TypeTimestampTZ:
		return appendTime(dst, v.String())
	case collation == noCaseCollation || t == batcher.TypeUUID:
		return appendFolded(dst, v.Data())
	case collation == rtrimCollation:
		return append(dst, bytes.TrimRight(v.Data(), " ")...)
	default:
		return append(dst, v.Data()...)
	}
}

var (
	clockLayouts  = []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "2006-01-02"}
	offsetLayouts = []string{"", "Z07:00", "Z0700", "Z07"}
)

// appendTime gives the spellings of a time one form, as they have in a key with no collation.
func appendTime(dst []byte, text string) []byte {
	standard := strings.Replace(text, " ", "T", 1)
	for _, clock := range clockLayouts {
		for _, offset := range offsetLayouts {
			moment, err := time.Parse(clock+offset, standard)
			if err != nil {
				continue
			}
			dst = moment.UTC().AppendFormat(dst, "2006-01-02T15:04:05.999999999")
			if offset != "" {
				dst = append(dst, 'Z')
			}
			return dst
		}
	}
	return append(dst, text...)
}

// withForms returns rows whose last values, which are their key's, are replaced by its form. It releases b.
func (c *collation) withForms(b *batcher.Batch, width int) (*batcher.Batch, error) {
	defer b.Release()
	forms, err := c.formsAt(b.Rows, width)
	if err != nil {
		return nil, err
	}
	out := batcher.New(nil)
	var values []batcher.Value
	for i, row := range b.Rows {
		values = append(row.AppendValues(values[:0], width), forms[i])
		out.Add(row.Line(), nil, values...)
	}
	return out, nil
}

// scan is Scan for rows that are to have their form.
func (c *collation) scan(
	ctx context.Context, t *table, d *sink.Definition, options sink.ScanOptions,
) ([]sink.Feed, error) {
	withKey := sink.ScanOptions{Columns: slices.Concat(options.Columns, c.key), Parts: options.Parts, Where: options.Where}
	feeds, err := t.Scan(ctx, d, withKey)
	for i, feed := range feeds {
		feeds[i] = func(ctx context.Context, emit func(*batcher.Batch) error) error {
			return feed(ctx, func(b *batcher.Batch) error {
				formed, err := c.withForms(b, len(options.Columns))
				if err != nil {
					return err
				}
				return emit(formed)
			})
		}
	}
	return feeds, err
}

// find is Find for keys that match by the collation.
func (c *collation) find(
	t *table, d *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	indexed, err := c.indexed(keys, 0)
	if err != nil {
		return nil, err
	}
	defer indexed.Release()

	conditions := quote.Names(d, c.key)
	for i, name := range conditions {
		conditions[i] = c.terms[i].sql(name) + " IS ?"
	}
	condition := quote.Where(strings.Join(conditions, " AND "), d, options.Where, literal)
	query := t.selectWhere(d, slices.Concat(options.Columns, c.key), condition)
	found, err := t.statements.queryEach(query, indexed.Rows, len(c.key))
	if err != nil {
		return nil, err
	}
	return c.withForms(found, len(options.Columns))
}
