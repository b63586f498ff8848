package digest

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/schema/image"
	"github.com/loader/loader/sink"
)

// Options says which table to digest.
type Options struct {
	Graph      *engine.Graph
	Table      stored.Table
	Definition *sink.Definition
	// HasIDs is set if the table's locator is the loader's id.
	HasIDs bool
	// Parts is how many connections may scan it.
	Parts int
	// IndexMask has the bits of a digest that the index compares. Only a test sets it, to make false matches common.
	IndexMask uint32
}

// Table is the digests of a table's rows.
type Table struct {
	options Options
	scan    engine.Action
	// key and columns say what a digest covers. Read sets them.
	key     rowkey.Typed
	columns []int

	log          engine.Spool
	rows         atomic.Int64
	index        *index
	releaseIndex func()

	// claimed is the sum of the digests of the lines that have matched.
	claimed uint64
	skipped int64
}

// NewTable builds the graph that Read runs.
func NewTable(options Options) *Table {
	t := &Table{options: options, log: options.Graph.NewSpool()}
	scan := func(ctx context.Context) ([]sink.Feed, error) {
		// A scanned row has the digest's columns, then the key's, and then the locator's.
		columns := slices.Concat(t.columns, t.key.Positions, options.Definition.Locator)
		return options.Table.Scan(ctx, options.Definition, sink.ScanOptions{Columns: columns, Parts: options.Parts})
	}
	t.scan = stored.Gather(options.Graph, "scan for digests", scan).Map("digest rows", t.addRows).Drain()
	return t
}

// Action returns what Read runs, for explaining it.
func (t *Table) Action() engine.Action { return t.scan }

// Read scans the table. A row's digest covers its key, and then the columns at these positions.
func (t *Table) Read(ctx context.Context, key rowkey.Typed, columns []int) error {
	t.key = key
	t.columns = columns
	if err := t.scan.Run(ctx); err != nil {
		return err
	}

	slots, release := t.options.Graph.Words(slotsFor(t.Len()))
	t.releaseIndex = release
	t.index = newIndex(slots, cmp.Or(t.options.IndexMask, math.MaxUint32))
	return eachBlock(t.log, func(b *block) error {
		t.index.prefetch(b.digests)
		for _, d := range b.digests {
			t.index.add(d)
		}
		return context.Cause(ctx)
	})
}

// Len returns the number of rows that the table had.
func (t *Table) Len() int64 { return t.rows.Load() }

// Close frees the digests. It can be called again.
func (t *Table) Close() {
	t.log.Close()
	if t.index != nil {
		t.releaseIndex()
		t.index = nil
	}
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// addRows logs a batch of the scan.
func (t *Table) addRows(b *batcher.Batch) (*batcher.Batch, error) {
	out := blocks.Get().(*block)
	defer blocks.Put(out)
	definition := t.options.Definition
	keyAt := len(t.columns)
	locatorAt := keyAt + len(t.key.Positions)

	var values []batcher.Value
	text := make([]byte, 0, 1024)
	for _, row := range b.Rows {
		values = row.AppendValues(values[:0], locatorAt+len(definition.Locator))
		text = t.key.AppendValues(text[:0], values[keyAt:locatorAt])
		d := Digest{Key: t.key.Hash(text)}
		for i, position := range t.columns {
			text = AppendValue(text, &definition.Columns[position], values[i])
		}
		d.Row = Sum(text)

		if t.options.HasIDs {
			values[locatorAt] = toggleID(values[locatorAt], d)
		}
		out.digests = append(out.digests, d)
		out.locators = image.Append(out.locators, values[locatorAt:])
	}
	t.rows.Add(int64(len(b.Rows)))
	return b, out.writeTo(t.log)
}
