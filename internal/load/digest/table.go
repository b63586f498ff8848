package digest

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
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
	Test  TestOptions
}

// TestOptions let a test reach, with a few rows, the paths that take millions.
type TestOptions struct {
	// IndexMask, unless it is 0, has the only bits of a digest that the index compares.
	IndexMask uint32
	// AlwaysCaches keeps the digests of even a small table.
	AlwaysCaches bool
}

// Table is the digests of a table's rows.
type Table struct {
	options Options
	// key, columns and salt say how a digest is made. SetColumns sets them.
	key     rowkey.Typed
	columns []int
	salt    Salt
	// cache is nil if the digests cannot be kept for the next run.
	cache *cache

	scan engine.Action
	// writtenSince is the mark that the scan goes by, or "".
	writtenSince string
	log          engine.Spool
	rows         atomic.Int64
	index        *index
	releaseIndex func()

	// early has the keys of the lines that were staged before the table was read.
	early engine.Spool
	// claimed is the sum of the digests of the lines that have matched.
	claimed uint64
	skipped int64
}

// NewTable builds the graph that Read runs.
func NewTable(options Options) *Table {
	t := &Table{options: options, log: options.Graph.NewSpool(), early: options.Graph.NewSpool()}
	scan := func(ctx context.Context) ([]sink.Feed, error) {
		wanted := sink.ScanOptions{Columns: t.readColumns(), Parts: options.Parts, WrittenSince: t.writtenSince}
		return options.Table.Scan(ctx, options.Definition, wanted)
	}
	logScanned := func(b *batcher.Batch) (*batcher.Batch, error) { return b, t.logRows(b.Rows, nil) }
	t.scan = stored.Gather(options.Graph, "scan for digests", scan).Map("digest rows", logScanned).Drain()
	return t
}

// Action returns what Read runs, for explaining it.
func (t *Table) Action() engine.Action { return t.scan }

// SetColumns comes first. It says that a row's digest covers this key, and then the columns at these positions, which
// must rise. It returns the salt of the digests.
func (t *Table) SetColumns(ctx context.Context, key rowkey.Typed, columns []int) (Salt, error) {
	t.setColumns(key, columns)
	if t.cache == nil {
		return t.salt, nil
	}
	err := t.cache.open(ctx)
	if t.cache.found != nil {
		t.salt = t.cache.found.Salt
	}
	return t.salt, err
}

func (t *Table) setColumns(key rowkey.Typed, columns []int) {
	t.key = key
	t.columns = columns
	t.salt = Salt(rand.Uint64())
	t.cache = newCache(t)
}

// readColumns returns the digest's columns, then the key's, and then the locator's.
func (t *Table) readColumns() []int {
	return slices.Concat(t.columns, t.key.Positions, t.options.Definition.Locator)
}

// CountUnchanged looks some keys up, and counts those whose rows have the digests at the same positions.
// It needs no Read.
func (t *Table) CountUnchanged(ctx context.Context, keys []batcher.Row, digests []Digest) (int, error) {
	byKey := sink.FindOptions{By: t.key.Positions, Columns: slices.Concat(t.columns, t.key.Positions)}
	found, err := t.options.Table.Find(ctx, t.options.Definition, keys, byKey)
	if err != nil {
		return 0, err
	}
	defer found.Release()

	unchanged := 0
	var text []byte
	for _, row := range found.Rows {
		if t.digest(row.AppendValues(nil, row.Width()), &text) == digests[row.Line()] {
			unchanged++
		}
	}
	return unchanged, nil
}

// Read fills the log and the index.
func (t *Table) Read(ctx context.Context) error {
	fillLog := t.scan.Run
	if t.cache != nil {
		fillLog = t.cache.fillLog
	}
	if err := fillLog(ctx); err != nil {
		return err
	}

	slots, release := t.options.Graph.Words(slotsFor(t.Len()))
	t.releaseIndex = release
	t.index = newIndex(slots, cmp.Or(t.options.Test.IndexMask, math.MaxUint32))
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

// Close frees the digests, but for any that Save needs. It can be called again.
func (t *Table) Close() {
	t.closeLog()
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

func (t *Table) closeLog() {
	if t.cache == nil || t.cache.mark == "" {
		t.log.Close()
	}
}

var blocks = sync.Pool{New: func() any { return new(block) }}

// logRows logs rows that have readColumns: in that order, or else at these positions. It is safe for concurrent use.
func (t *Table) logRows(rows []batcher.Row, positions []int) error {
	out := blocks.Get().(*block)
	defer blocks.Put(out)
	locatorAt := len(t.columns) + len(t.key.Positions)
	values := make([]batcher.Value, locatorAt+len(t.options.Definition.Locator))

	text := make([]byte, 0, 1024)
	for _, row := range rows {
		if positions == nil {
			values = row.AppendValues(values[:0], len(values))
		}
		for i, position := range positions {
			values[i] = row.Value(position)
		}
		d := t.digest(values, &text)
		if t.options.HasIDs {
			values[locatorAt] = toggleID(values[locatorAt], d)
		}
		out.digests = append(out.digests, d)
		out.locators = image.Append(out.locators, values[locatorAt:])
	}
	t.rows.Add(int64(len(rows)))
	return out.writeTo(t.log)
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
	return Digest{Key: keyHash, Row: t.salt.Sum(text)}
}
