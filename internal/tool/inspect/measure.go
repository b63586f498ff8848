package inspect

import (
	"bytes"
	"context"
	"sync"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/columns"
	"github.com/loader/loader/internal/schema/types"
)

// measure finds each column's nulls, range and distinct count.
func (x *inspection) measure(ctx context.Context) error {
	all := make([]*statistics, len(x.report.Columns))
	for i := range all {
		all[i] = &statistics{column: &x.report.Columns[i], distinct: hyperloglog.New14()}
	}
	measured := x.rows.Rows().Map("measure", func(b *batcher.Batch) (*batcher.Batch, error) {
		for _, s := range all {
			s.add(b.Rows, x.pipe.Rules)
		}
		return b, nil
	})
	if err := measured.Each(ctx, "measure", func(*batcher.Batch) error { return nil }); err != nil {
		return err
	}

	for _, s := range all {
		c := s.column
		c.Nulls = x.report.Rows - s.values
		c.Distinct = min(int64(s.distinct.Estimate()), s.values)
		if !s.low.Missing() && c.Type != batcher.TypeJSON {
			c.Min = new(types.Excerpt(s.low))
			c.Max = new(types.Excerpt(s.high))
		}
	}
	return nil
}

// statistics sums up the values of a column.
type statistics struct {
	column *Column

	mu        sync.Mutex
	values    int64
	low, high batcher.Value
	distinct  *hyperloglog.Sketch
}

func (s *statistics) add(rows []batcher.Row, rules *columns.Rules) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.column
	var scratch, text []byte
	for _, row := range rows {
		v := row.Value(c.field)
		if !rules.HasValue(v) {
			continue
		}
		scratch = scratch[:0]
		v, err := c.converter.Convert(v, &scratch)
		if err != nil {
			s.values++ // It does not fit a declared type, but it is not NULL either.
			continue
		}
		if v.Missing() {
			continue
		}

		s.values++
		text = types.AppendCanonical(text[:0], c.Type, v)
		s.distinct.InsertHash(xxh3.Hash(text))
		if s.low.Missing() || types.Compare(c.Type, v, s.low) < 0 {
			s.low = cloneValue(v)
		}
		if s.high.Missing() || types.Compare(c.Type, v, s.high) > 0 {
			s.high = cloneValue(v)
		}
	}
}

// cloneValue returns a copy that outlives the value's batch.
func cloneValue(v batcher.Value) batcher.Value {
	if v.Kind >= batcher.Integer {
		return v
	}
	return batcher.DataValue(v.Kind, bytes.Clone(v.Data()))
}
