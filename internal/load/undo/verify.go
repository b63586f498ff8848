package undo

import (
	"bytes"
	"context"

	"github.com/loader/loader/engine"
	"github.com/loader/loader/internal/load/change"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Other writers do not wait while undo looks for edits. So each inverse has a fingerprint of the row that it was made
// for as its source text, and the rows are locked and compared with those before the first is changed.

// lockRows locks the rows that the inverses will change, and refuses if any has been edited since it was read.
func lockRows(ctx context.Context, t *target, writer *change.Writer, inverses *engine.Sorted) error {
	if t.table.Dialect().Traits().OneWriter {
		return nil
	}
	content := t.comparedContent()
	var text, fingerprint []byte
	return change.NewChunker(inverses.Rows(), func(chunk []change.Change) error {
		rows, locked, err := writer.Lock(ctx, chunk)
		if err != nil {
			return err
		}
		defer locked.Release()
		for i, c := range chunk {
			if c.Op == sink.Insert {
				continue
			}
			if rows[i] != nil {
				text = content.Append(text[:0], rows[i])
				fingerprint = change.AppendFingerprint(fingerprint[:0], text)
			}
			if rows[i] == nil || !bytes.Equal(fingerprint, c.Values.Raw()) {
				return fault.Refused("someone has just edited or deleted a row that run %d wrote", t.run.Number)
			}
		}
		return nil
	}).Run(ctx)
}
