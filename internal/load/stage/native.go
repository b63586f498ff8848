package stage

import (
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/sink"
)

// A native type is one that only the database knows, such as an enum or an array. The database normalises its values
// while they are read, so that they compare with stored ones. A value that it refuses travels on as a refusal, since
// only a later phase knows whether its line counts.

func hasNativeTypes(d *sink.Definition) bool {
	return slices.ContainsFunc(d.Columns, func(c batcher.Column) bool { return c.Type == batcher.TypeOther && !c.Hidden })
}

// normalise replaces the values of the fields that have native types.
func (s *stager) normalise(ctx context.Context, b *batcher.Batch) (*batcher.Batch, error) {
	l := s.layout.Load()
	replaced := map[int][]batcher.Value{}
	for field := range l.fields {
		if l.fields[field].Binding.Converter.Column.Type != batcher.TypeOther {
			continue
		}
		values, err := s.normaliseField(ctx, l, field, b.Rows)
		if err != nil {
			return nil, err
		}
		replaced[field] = values
	}
	if len(replaced) == 0 {
		return b, nil
	}

	out := batcher.New(b.Schema)
	var values []batcher.Value
	for i, row := range b.Rows {
		values = row.AppendValues(values[:0], len(l.fields))
		for field, column := range replaced {
			values[field] = column[i]
		}
		out.Add(row.Line(), row.Raw(), values...)
		out.Rows[i].SetOrder(row.Order())
	}
	return out, nil
}

// normaliseField returns a field's new value in each row. The database sees each different text once.
func (s *stager) normaliseField(
	ctx context.Context, l *layout, field int, rows []batcher.Row,
) ([]batcher.Value, error) {
	needsAsking := func(v batcher.Value) bool { return s.job.Target.Rules.HasValue(v) && !types.IsRefusal(v) }
	isKey := l.key.PartOf(field) >= 0
	values := make([]batcher.Value, len(rows))
	places := map[string]int{}
	var texts []string
	for i, row := range rows {
		values[i] = row.Value(field)
		if isKey {
			values[i] = l.key.Trim(values[i])
		}
		text := values[i].String()
		if _, seen := places[text]; !seen && needsAsking(values[i]) {
			places[text] = len(texts)
			texts = append(texts, text)
		}
	}
	if len(texts) == 0 {
		return values, nil
	}

	s.job.Connection.Lock()
	defer s.job.Connection.Unlock()
	answers, err := s.job.Table.Normalise(ctx, l.fields[field].Binding.Converter.Column, texts)
	if err != nil {
		return nil, err
	}
	for i, given := range values {
		if !needsAsking(given) {
			continue
		}
		answer := answers[places[given.String()]]
		values[i] = answer.Value
		if answer.Refusal != "" {
			values[i] = types.Refusal(fmt.Sprintf("%q %s", types.Excerpt(given), answer.Refusal))
		}
	}
	return values, nil
}

// Convert converts a staged value, or says what is wrong with it in a phrase that starts with the value.
func Convert(c *types.Converter, v batcher.Value, scratch *[]byte) (batcher.Value, error) {
	if types.IsRefusal(v) {
		return v, types.Reason(v)
	}
	converted, err := c.Convert(v, scratch)
	if err != nil {
		return converted, fmt.Errorf("%q %w", types.Excerpt(v), err)
	}
	return converted, nil
}
