package load

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/schema/types"
)

func (r *run) hasNativeTypes() bool {
	return r.stored != nil && slices.ContainsFunc(r.stored.Columns, func(c batcher.Column) bool { return c.Type == batcher.TypeOther && !c.Hidden })
}

// newRespeller returns a stage that has the database spell the values of types
// that only it knows, such as enums and arrays, so that they compare with stored
// ones. A value that it refuses becomes Bytes that hold the reason.
func (r *run) newRespeller(ctx context.Context) engine.BatchFunc {
	return func(b *batcher.Batch) (*batcher.Batch, error) {
		l := r.layout.Load()
		answers := map[int][]batcher.Value{}
		for field, known := range l.known {
			if known.converter.Column.Type == batcher.TypeOther {
				var err error
				if answers[field], err = r.respell(ctx, l, field, b.Rows); err != nil {
					return nil, err
				}
			}
		}
		if len(answers) == 0 {
			return b, nil
		}
		out := batcher.New(b.Schema)
		var values []batcher.Value
		for i, row := range b.Rows {
			values = row.AppendValues(values[:0], len(l.fields))
			for field, respelt := range answers {
				values[field] = respelt[i]
			}
			out.Add(row.Line(), row.Raw(), values...)
		}
		return out, nil
	}
}

// respell returns the field's new value in each row. The database sees each different text once.
func (r *run) respell(ctx context.Context, l *layout, field int, rows []batcher.Row) ([]batcher.Value, error) {
	isKey := slices.ContainsFunc(l.key, func(part keyPart) bool { return part.field == field })
	values, places := make([]batcher.Value, len(rows)), map[string]int{}
	var texts []string
	for i, row := range rows {
		if values[i] = row.Value(field); isKey {
			values[i] = r.keyValue(values[i])
		}
		if !r.pipe.Rules.HasValue(values[i]) {
			continue
		}
		text := values[i].String()
		if _, seen := places[text]; !seen {
			places[text], texts = len(texts), append(texts, text)
		}
	}
	if len(texts) == 0 {
		return values, nil
	}
	answers, err := r.tx.Respell(ctx, l.known[field].converter.Column, texts)
	for i, v := range values {
		if err != nil || !r.pipe.Rules.HasValue(v) {
			continue
		}
		answer := answers[places[v.String()]]
		if values[i] = answer.Value; answer.Refusal != "" {
			values[i] = batcher.DataValue(batcher.Bytes, fmt.Appendf(nil, "%q %s", types.Excerpt(v), answer.Refusal))
		}
	}
	return values, err
}

// convert converts a value, or says what is wrong with it in a phrase that starts with the value.
func convert(c *types.Converter, v batcher.Value, scratch *[]byte) (batcher.Value, error) {
	if v.Kind == batcher.Bytes {
		return v, errors.New(string(v.Data()))
	}
	converted, err := c.Convert(v, scratch)
	if err != nil {
		err = fmt.Errorf("%q %w", types.Excerpt(v), err)
	}
	return converted, err
}
