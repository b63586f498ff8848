package catalog

import (
	"context"

	"github.com/loader/loader/sink"
)

// LoadedBy returns the run that loaded an arrival of a watched file, or nil.
func LoadedBy(ctx context.Context, tx sink.Tx, arrival string) (*Run, error) {
	rows, err := sink.Named(ctx, tx, "arrival", text(arrival))
	if len(rows) == 0 {
		return nil, err
	}
	return Get(ctx, tx, rows[0].Value(0).Int())
}

// NoteArrival records that the run loaded an arrival.
func (r *Run) NoteArrival(ctx context.Context, tx sink.Tx, arrival string) error {
	_, err := sink.Named(ctx, tx, "add arrival", text(arrival), integer(r.Number))
	return err
}
