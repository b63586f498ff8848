package change

import (
	"context"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/sink"
)

// Scan returns a stream of a table's rows.
func Scan(ctx context.Context, g *engine.Graph, tx sink.Tx, t *sink.Table, want []int, parts int) (engine.Stream, error) {
	feeds, err := tx.Scan(ctx, t, want, parts)
	sources := make([]engine.Source[*batcher.Batch], len(feeds))
	for i, feed := range feeds {
		sources[i] = feed
	}
	open := func(context.Context) ([]engine.Source[*batcher.Batch], error) { return sources, nil }
	return engine.Gather(g, "scan", open), err
}

// probeRatio is about how many rows a scan reads in the time of one lookup.
const probeRatio = 20

// CanProbe reports whether looking rows up by the given columns is as sure to find them as a scan.
func CanProbe(tx sink.Tx, t *sink.Table, by []int) bool {
	for _, position := range by {
		// Where values are stored as they were spelt, equal ones need not compare equal.
		kind := t.Columns[position].Type
		if tx.Traits().Loose && kind != batcher.TypeText && kind != batcher.TypeInteger && kind != batcher.TypeDate {
			return false
		}
	}
	return t.KeyOn(by) != nil
}

// ProbeIsFaster reports whether looking up this many rows is faster than a scan.
func ProbeIsFaster(ctx context.Context, tx sink.Tx, rows int64) (bool, error) {
	return tx.Exceeds(ctx, probeRatio*max(rows, 1))
}
