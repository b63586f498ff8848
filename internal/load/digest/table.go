package digest

import (
	"cmp"
	"context"
	"math"
	"runtime/debug"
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
	// key and columns say what a digest covers. SetColumns sets them.
	key     rowkey.Typed
	columns []int

	log engine.Spool
	// early has the keys of the lines that were staged before the table was read.
	early        engine.Spool
	rows         atomic.Int64
	index        *index
	releaseIndex func()

	// claimed is the sum of the digests of the lines that have matched.
	claimed uint64
	skipped int64
}

// NewTable builds the graph that Read runs.
func NewTable(options Options) *Table {
	t := &Table{options: options, log: options.Graph.NewSpool(), early: options.Graph.NewSpool()}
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

// SetColumns comes first. It says that a row's digest covers this key, and then the columns at these positions.
func (t *Table) SetColumns(key rowkey.Typed, columns []int) {
	t.key = key
	t.columns = columns
}

// CountUnchanged looks some keys up, and counts those whose rows have the digests at the same positions. It needs no Read.
func (t *Table) CountUnchanged(ctx context.Context, keys []batcher.Row, digests []Digest) (int, error) {
	byKey := sink.FindOptions{By: t.key.Positions, Columns: slices.Concat(t.columns, t.key.Positions)}
	found, err := t.options.Table.Find(ctx, t.options.Definition, keys, byKey)
	if err != nil {
		return 0, err
	}
	defer found.Release()

	held := 0
	var text []byte
	for _, row := range found.Rows {
		if t.digest(row.AppendValues(nil, row.Width()), &text) == digests[row.Line()] {
			held++
		}
	}
	return held, nil
}

// Read scans the table.
func (t *Table) Read(ctx context.Context) error {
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

// minFreedRows is how many rows have digests that are worth a collection.
const minFreedRows = 500_000

// Close frees the digests. It can be called again.
func (t *Table) Close() {
	t.log.Close()
	t.early.Close()
	if t.index == nil {
		return
	}
	t.releaseIndex()
	t.index = nil
	// The database's cache is about to grow, and is not on Go's heap, so it could not use the same memory.
	if t.Len() >= minFreedRows {
		debug.FreeOSMemory()
	}
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// addRows logs a batch of the scan.
func (t *Table) addRows(b *batcher.Batch) (*batcher.Batch, error) {
	out := blocks.Get().(*block)
	defer blocks.Put(out)
	locatorAt := len(t.columns) + len(t.key.Positions)

	var values []batcher.Value
	text := make([]byte, 0, 1024)
	for _, row := range b.Rows {
		values = row.AppendValues(values[:0], locatorAt+len(t.options.Definition.Locator))
		d := t.digest(values, &text)
		if t.options.HasIDs {
			values[locatorAt] = toggleID(values[locatorAt], d)
		}
		out.digests = append(out.digests, d)
		out.locators = image.Append(out.locators, values[locatorAt:])
	}
	t.rows.Add(int64(len(b.Rows)))
	return b, out.writeTo(t.log)
}

// digest takes the values of a row that has the digest's columns, and then the key's.
func (t *Table) digest(values []batcher.Value, scratch *[]byte) Digest {
	text := t.key.AppendValues((*scratch)[:0], values[len(t.columns):][:len(t.key.Positions)])
	keyHash := t.key.Hash(text)
	columns := t.options.Definition.Columns
	for i, position := range t.columns {
		text = AppendValue(text, &columns[position], values[i])
	}
	*scratch = text
	return Digest{Key: keyHash, Row: Sum(text)}
}
