package sqlite

import (
	"context"
	"encoding/binary"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/sink"
	"github.com/loader/loader/sink/sqlite/internal/btree"
)

// pageWriter fills a new table in a draft by writing its pages, which is several times faster than SQL.
type pageWriter struct {
	tx                   *transaction
	table                *sink.Table
	tableRoot, indexRoot uint32
	file                 *btree.File
	rows                 *btree.Table
}

func (tx *transaction) newPageWriter(ctx context.Context, t *sink.Table) (_ *pageWriter, err error) {
	w := &pageWriter{tx: tx, table: t}
	if w.tableRoot, err = tx.rootPage(ctx, tx.name); err != nil {
		return nil, err
	}
	if w.WantsKeys() {
		index, err := tx.createIndex(ctx, t)
		if err != nil {
			return nil, err
		}
		if w.indexRoot, err = tx.rootPage(ctx, index); err != nil {
			return nil, err
		}
	}
	// SQLite lets go of the file until Finish. The draft is still unpublished, so this commits nothing.
	if err := tx.exec(ctx, "COMMIT"); err != nil {
		return nil, err
	}
	if w.file, err = btree.Open(tx.draft.file); err != nil {
		return nil, tx.draft.explain(err)
	}
	w.rows = w.file.NewTable()
	return w, nil
}

func (tx *transaction) rootPage(ctx context.Context, name string) (uint32, error) {
	found, err := sink.Named(ctx, tx, "definition", batcher.TextValue(name))
	if err != nil {
		return 0, err
	}
	return uint32(found[0].Value(1).Int()), nil
}

func (w *pageWriter) WantsKeys() bool { return len(w.table.Keys) > 0 }

// Encode writes each row as its rowid, the length of its record, and the record.
func (w *pageWriter) Encode(b *batcher.Batch) {
	id, out := w.table.Locator[0], b.Encoded
	values := make([]batcher.Value, 0, len(w.table.Columns))
	for _, row := range b.Rows {
		values = row.AppendValues(values[:0], len(w.table.Columns))
		out = append(binary.LittleEndian.AppendUint64(out, values[id].Bits), 0, 0, 0, 0)
		values[id] = batcher.Value{Kind: batcher.Null} // a rowid is not repeated in its record
		start := len(out)
		out = btree.AppendRecord(out, values)
		binary.LittleEndian.PutUint32(out[start-4:], uint32(len(out)-start))
	}
	b.Encoded = out
}

func (w *pageWriter) Write(_ context.Context, b *batcher.Batch) error {
	for rest := b.Encoded; len(rest) > 0; {
		end := 12 + binary.LittleEndian.Uint32(rest[8:])
		w.rows.Add(int64(binary.LittleEndian.Uint64(rest)), rest[12:end])
		rest = rest[end:]
	}
	return w.err()
}

func (w *pageWriter) Finish(ctx context.Context, keys func(func(*batcher.Batch) error) error) error {
	w.rows.Finish(w.tableRoot)
	if w.WantsKeys() {
		index := w.file.NewIndex()
		var values []batcher.Value
		var record []byte
		err := keys(func(b *batcher.Batch) error {
			for _, row := range b.Rows {
				values = append(row.AppendValues(values[:0], row.Width()), batcher.IntegerValue(row.Line()))
				record = btree.AppendRecord(record[:0], values)
				index.Add(record)
			}
			return w.err()
		})
		if err != nil {
			return err
		}
		index.Finish(w.indexRoot)
	}
	if w.file.Finish() != nil {
		return w.err()
	}
	return w.tx.exec(ctx, "BEGIN IMMEDIATE")
}

func (w *pageWriter) err() error {
	if err := w.file.Err(); err != nil {
		return w.tx.draft.explain(err)
	}
	return nil
}
