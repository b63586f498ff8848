package inspect

import (
	"bytes"
	"context"
	"sync"

	"github.com/axiomhq/hyperloglog"
	"github.com/zeebo/xxh3"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/schema/types"
)

// tally sums up the values of a column.
type tally struct {
	mu        sync.Mutex
	values    int64
	low, high batcher.Value
	distinct  *hyperloglog.Sketch
}

// measure finds each column's nulls, range and distinct count.
func (x *inspection) measure(ctx context.Context) error {
	tallies := make([]tally, len(x.report.Columns))
	for i := range tallies {
		tallies[i].distinct = hyperloglog.New14()
	}
	err := x.rows.Rows().Map("measure", func(b *batcher.Batch) (*batcher.Batch, error) {
		for i := range tallies {
			x.tallyColumn(&tallies[i], &x.report.Columns[i], b.Rows)
		}
		return b, nil
	}).Each(ctx, "measure", func(*batcher.Batch) error { return nil })
	for i := range tallies {
		t, c := &tallies[i], &x.report.Columns[i]
		c.Nulls, c.Distinct = x.report.Rows-t.values, min(int64(t.distinct.Estimate()), t.values)
		if !t.low.Missing() && c.Type != batcher.TypeJSON {
			c.Min, c.Max = new(types.Excerpt(t.low)), new(types.Excerpt(t.high))
		}
	}
	return err
}

func (x *inspection) tallyColumn(t *tally, c *Column, rows []batcher.Row) {
	t.mu.Lock()
	defer t.mu.Unlock()
	var scratch, text []byte
	for _, row := range rows {
		v := row.Value(c.field)
		if !x.rules.HasValue(v) {
			continue
		}
		scratch = scratch[:0]
		v, err := c.converter.Convert(v, &scratch)
		if err != nil { // it does not fit a declared type, but is no null
			t.values++
		}
		if err != nil || v.Missing() {
			continue
		}
		text = types.AppendCanonical(text[:0], c.Type, v)
		t.values++
		t.distinct.InsertHash(xxh3.Hash(text))
		if t.low.Missing() || types.Compare(c.Type, v, t.low) < 0 {
			t.low = kept(v)
		}
		if t.high.Missing() || types.Compare(c.Type, v, t.high) > 0 {
			t.high = kept(v)
		}
	}
}

func kept(v batcher.Value) batcher.Value {
	if v.Kind >= batcher.Integer {
		return v
	}
	return batcher.DataValue(v.Kind, bytes.Clone(v.Data()))
}
