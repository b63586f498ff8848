package history

import (
	"context"

	"github.com/loader/loader/sink"
)

// AppendedBy returns the standing run that appended this content to the table, or 0.
func AppendedBy(ctx context.Context, tx sink.Tx, digest string) (int64, error) {
	rows, err := sink.Named(ctx, tx, "appended by", text(tx.Name()), text(digest))
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0].Value(0).Int(), nil
}

// NoteAppend records that a run appended this content to the table.
func NoteAppend(ctx context.Context, tx sink.Tx, digest string, run int64) error {
	_, err := sink.Named(ctx, tx, "add append", text(tx.Name()), text(digest), integer(run))
	return err
}

// ForgetAppends forgets all that was appended to the table.
func ForgetAppends(ctx context.Context, tx sink.Tx) error {
	_, err := sink.Named(ctx, tx, "forget appends", text(tx.Name()))
	return err
}
