package digest

import (
	"context"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/rowkey"
	"github.com/loader/loader/internal/load/stored"
	"github.com/loader/loader/internal/schema/image"
	"github.com/loader/loader/sink"
)

// Reread is the stored rows that must be read again: those that staged lines may change, and any that are to go.
type Reread struct {
	table *Table
	// wantsMissing is set if the run also needs the rows that had no line.
	wantsMissing bool
	count        int64
	// log has the rows, for as long as they are few.
	log engine.Spool
}

// lookupRows is how many rows are looked up at once.
const lookupRows = 2000

// Reread finds the rows to read again. It comes after the last line has been judged.
// It returns ErrMisjudged if the index has made a false match.
func (t *Table) Reread(ctx context.Context, wantsMissing bool) (*Reread, error) {
	c := &Reread{table: t, wantsMissing: wantsMissing, log: t.options.Graph.NewSpool()}
	parts := len(t.options.Definition.Locator)
	var claims uint64
	var needed block

	err := eachBlock(t.log, func(b *block) error {
		t.index.prefetch(b.digests)
		for _, d := range b.digests {
			s := t.index.find(d.Key).state()
			claims += claimOf(d, s)
			locator := b.nextLocator(parts)
			if !s.isNeeded(wantsMissing) {
				continue
			}
			c.count++
			if c.areFew() {
				needed.add(d, locator)
			}
			if s == unseen && t.cache != nil {
				t.cache.noteMissing(d, locator)
			}
		}
		if len(needed.digests) < lookupRows {
			return context.Cause(ctx)
		}
		return needed.writeTo(c.log)
	})
	if err != nil {
		return nil, err
	}
	if claims != t.claimed {
		return nil, ErrMisjudged
	}
	t.closeLog()
	return c, needed.writeTo(c.log)
}

// Len returns the number of rows.
func (c *Reread) Len() int64 { return c.count }

// areFew reports whether looking the rows up is faster than another scan.
func (c *Reread) areFew() bool { return c.count*stored.ProbeRatio <= c.table.Len() }

// Feeds reads the rows. Key says where a row that is so read has its key.
func (c *Reread) Feeds(ctx context.Context, options sink.ScanOptions, key rowkey.Typed) ([]sink.Feed, error) {
	if c.areFew() {
		c.table.Close()
		lookUp := func(ctx context.Context, emit func(*batcher.Batch) error) error {
			return eachBlock(c.log, func(b *block) error { return c.lookUp(ctx, b, options, key, emit) })
		}
		return []sink.Feed{lookUp}, nil
	}

	t := c.table
	feeds, err := t.options.Table.Scan(ctx, t.options.Definition, options)
	if c.count == t.Len() {
		t.Close()
		return feeds, err
	}
	for i, feed := range feeds {
		feeds[i] = func(ctx context.Context, emit func(*batcher.Batch) error) error {
			return feed(ctx, func(b *batcher.Batch) error { return emit(c.keepNeeded(b, key)) })
		}
	}
	return feeds, err
}

func (c *Reread) keepNeeded(b *batcher.Batch, key rowkey.Typed) *batcher.Batch {
	var text []byte
	hashes := make([]uint64, len(b.Rows))
	for i, row := range b.Rows {
		text = key.Append(text[:0], row)
		hashes[i] = key.Hash(text)
	}

	// In a loop of their own, the searches wait for memory side by side.
	for i, hash := range hashes {
		if !c.table.index.find(hash).state().isNeeded(c.wantsMissing) {
			b.Rows[i] = nil
		}
	}
	b.Rows = slices.DeleteFunc(b.Rows, func(row batcher.Row) bool { return row == nil })
	return b
}

// lookUp emits the rows of a block. Someone else may have moved one since the scan, or given it another key.
// Its lines would then be taken for a new row, so it returns ErrMisjudged.
func (c *Reread) lookUp(
	ctx context.Context, b *block, options sink.ScanOptions, key rowkey.Typed, emit func(*batcher.Batch) error,
) error {
	source := c.table.options
	locators := batcher.New(nil)
	defer locators.Release()
	var locator []batcher.Value
	for _, d := range b.digests {
		locator, b.locators = image.Read(locator[:0], b.locators, len(source.Definition.Locator))
		if source.HasIDs {
			locator[0] = toggleID(locator[0], d)
		}
		locators.Add(0, nil, locator...)
	}

	byLocator := sink.FindOptions{By: source.Definition.Locator, Columns: options.Columns, Versions: options.Versions}
	found, err := source.Table.Find(ctx, source.Definition, locators.Rows, byLocator)
	if err != nil {
		return err
	}
	var text []byte
	hasOtherKey := func(row batcher.Row) bool {
		text = key.Append(text[:0], row)
		return key.Hash(text) != b.digests[row.Line()].Key
	}
	if len(found.Rows) != len(b.digests) || slices.ContainsFunc(found.Rows, hasOtherKey) {
		return ErrMisjudged
	}
	return emit(found)
}
