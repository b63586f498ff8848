// Package stored reads the rows that a table holds, by a scan or by looking keys up.
package stored

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Table is the part of a sink.Table that reads rows.
type Table interface {
	Exceeds(ctx context.Context, n int64) (bool, error)
	Scan(ctx context.Context, d *sink.Definition, options sink.ScanOptions) ([]sink.Feed, error)
	Find(ctx context.Context, d *sink.Definition, keys []batcher.Row, options sink.FindOptions) (*batcher.Batch, error)
}

// MaxParts is the most connections that a run uses at once, so that a large machine does not take all of a server's.
const MaxParts = 8

// Scan returns a stream of a table's rows. The table is not touched until an action runs.
func Scan(g *engine.Graph, table Table, d *sink.Definition, options sink.ScanOptions) engine.Stream {
	return Gather(g, "scan", func(ctx context.Context) ([]sink.Feed, error) { return table.Scan(ctx, d, options) })
}

// Gather returns a stream of the feeds that open gives when an action runs.
func Gather(g *engine.Graph, name string, open func(context.Context) ([]sink.Feed, error)) engine.Stream {
	return engine.Gather(g, name, func(ctx context.Context) ([]engine.Source[*batcher.Batch], error) {
		feeds, err := open(ctx)
		if err != nil {
			return nil, err
		}
		sources := make([]engine.Source[*batcher.Batch], len(feeds))
		for i, feed := range feeds {
			sources[i] = feed
		}
		return sources, nil
	})
}

// HasValues reports whether any row has a value in a column.
func HasValues(ctx context.Context, table Table, d *sink.Definition, column int) (bool, error) {
	feeds, err := table.Scan(ctx, d, sink.ScanOptions{Columns: []int{column}})
	if err != nil {
		return false, err
	}
	found := false
	hasValue := func(row batcher.Row) bool { return !row.Value(0).Missing() }
	err = feeds[0](ctx, func(b *batcher.Batch) error {
		defer b.Release()
		found = found || slices.ContainsFunc(b.Rows, hasValue)
		return nil
	})
	return found, err
}

// ProbeRatio is about how many rows a scan reads in the time of one lookup.
const ProbeRatio = 20

// CanProbe reports whether looking rows up by these columns is as sure to find them as a scan.
func CanProbe(d *sink.Definition, by []int) bool {
	for _, position := range by {
		if hasManySpellings(d.Columns[position]) {
			return false
		}
	}
	return d.KeyOn(by) != nil
}

// hasManySpellings reports whether a column can hold two values that mean the same and do not compare equal.
func hasManySpellings(c batcher.Column) bool {
	hasOneForm := c.Type == batcher.TypeText || c.Type == batcher.TypeInteger || c.Type == batcher.TypeDate
	return c.StoresAsGiven && !hasOneForm
}

// ProbeIsFaster reports whether looking up this many keys is faster than a scan.
func ProbeIsFaster(ctx context.Context, table Table, keys int64) (bool, error) {
	return table.Exceeds(ctx, ProbeRatio*max(keys, 1))
}
