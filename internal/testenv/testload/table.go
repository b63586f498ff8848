package testload

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
)

// Table is a stored.Table in memory. Its rows have a value for each column.
type Table struct {
	Definition sink.Definition
	Rows       [][]batcher.Value
	// Scans and Lookups count the times that it was read in each way.
	Scans, Lookups int
}

// Exceeds implements stored.Table.
func (t *Table) Exceeds(_ context.Context, n int64) (bool, error) { return int64(len(t.Rows)) > n, nil }

// Scan implements stored.Table.
func (t *Table) Scan(_ context.Context, _ *sink.Definition, options sink.ScanOptions) ([]sink.Feed, error) {
	t.Scans++
	feed := func(_ context.Context, emit func(*batcher.Batch) error) error {
		b := batcher.New(nil)
		for _, row := range t.Rows {
			b.Add(0, nil, pick(row, options.Columns)...)
		}
		return emit(b)
	}
	return []sink.Feed{feed}, nil
}

// Find implements stored.Table.
func (t *Table) Find(
	_ context.Context, _ *sink.Definition, keys []batcher.Row, options sink.FindOptions,
) (*batcher.Batch, error) {
	t.Lookups += len(keys)
	found := batcher.New(nil)
	for i, key := range keys {
		wanted := key.AppendValues(nil, key.Width())
		for _, row := range t.Rows {
			if slices.EqualFunc(pick(row, options.By), wanted, batcher.Value.Same) {
				found.Add(int64(i), nil, pick(row, options.Columns)...)
			}
		}
	}
	return found, nil
}

func pick(row []batcher.Value, positions []int) []batcher.Value {
	var values []batcher.Value
	for _, position := range positions {
		values = append(values, row[position])
	}
	return values
}
