package sqlite

import (
	"context"
	"fmt"
	"slices"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/internal/quote"
	"github.com/loader/loader/sink/sqlite/internal/btree"
)

// minPageScanRows is where SQL starts to take longer than opening connections does.
const minPageScanRows = 5000

// Scan reads the table's pages itself where it can, which takes a fraction of the time of a SELECT.
func (tx *transaction) Scan(ctx context.Context, t *sink.Table, want []int, parts int) ([]sink.Feed, error) {
	selected := []sink.Feed{tx.feed(fmt.Sprintf("SELECT %s FROM %s", quote.List(t, want), tx.Quoted()), nil, tx.batchBytes)}
	if parts == sink.OwnWrites || tx.withoutRowID || !tx.UTF8 {
		return selected, nil
	}
	fields := storedFields(t, want)
	if fields == nil {
		return selected, nil
	}
	if large, err := tx.Exceeds(ctx, minPageScanRows); err != nil || !large {
		return selected, err
	}
	leaves, pages, err := tx.committedLeaves(ctx)
	if err != nil || leaves == nil {
		return selected, err
	}
	var feeds []sink.Feed
	for part := range slices.Chunk(leaves, (len(leaves)+parts-1)/parts) {
		feeds = append(feeds, tx.db.pageFeed(part, pages, fields))
	}
	return feeds, nil
}

// storedFields returns where records hold the wanted columns, or nil if only SQLite can work their values out.
func storedFields(t *sink.Table, want []int) (fields []btree.Field) {
	if slices.ContainsFunc(t.Columns, func(c batcher.Column) bool { return c.Generated }) {
		return nil
	}
	for _, position := range want {
		switch c := t.Columns[position]; {
		case position == t.Locator[0]:
			position = -1
		case c.Default != "": // a record from before the column was added takes its default
			return nil
		}
		fields = append(fields, btree.Field{Column: position, Real: position >= 0 && affinityOf(t.Columns[position].Native) == realAffinity})
	}
	return fields
}

// committedLeaves lists the table's leaf pages, if a checkpoint can bring every
// commit into the main file. That file then stays as it is until this
// transaction ends, since it holds the write lock and writes only to the WAL.
func (tx *transaction) committedLeaves(ctx context.Context) (leaves []uint32, pages uint32, err error) {
	root, err := tx.rootPage(ctx, tx.name)
	if err != nil {
		return nil, 0, err
	}
	c, err := tx.db.connect(tx.db.path, "mode=rw", readTimeout)
	if err != nil {
		return nil, 0, err
	}
	defer c.close()
	size, err := sink.Rows(ctx, c, "PRAGMA page_count")
	if err != nil {
		return nil, 0, err
	}
	checkpoint, err := sink.Rows(ctx, c, "PRAGMA wal_checkpoint(PASSIVE)")
	if err != nil {
		return nil, 0, err
	}
	if busy, frames, copied := checkpoint[0].Value(0).Int(), checkpoint[0].Value(1).Int(), checkpoint[0].Value(2).Int(); busy != 0 || frames < 0 || copied != frames {
		return nil, 0, nil // a reader still needs the old pages
	}
	pages = uint32(size[0].Value(0).Int())
	reader, err := btree.NewReader(c, pages)
	if err == nil {
		leaves, err = reader.Leaves(root)
	}
	return leaves, pages, err
}

func (d *database) pageFeed(leaves []uint32, pages uint32, fields []btree.Field) sink.Feed {
	return func(_ context.Context, emit func(*batcher.Batch) error) error {
		c, err := d.connectReader()
		if err != nil {
			return err
		}
		defer c.close()
		reader, err := btree.NewReader(c, pages)
		if err != nil {
			return err
		}
		decoder, b := btree.Decoder{Fields: fields}, batcher.New(nil)
		err = reader.Rows(leaves, func(rowid int64, record []byte) error {
			if err := decoder.Add(b, rowid, record); err != nil || b.Size() < c.batchBytes {
				return err
			}
			full := b
			b = batcher.New(nil)
			return emit(full)
		})
		if err != nil {
			return err
		}
		return emit(b)
	}
}
