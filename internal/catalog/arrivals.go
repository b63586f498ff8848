package catalog

import (
	"context"

	"github.com/loader/loader/sink"
)

// LoadedBy returns the run that loaded an arrival of a watched file, or nil.
func LoadedBy(ctx context.Context, q sink.Querier, arrival string) (*Run, error) {
	number, err := firstValue(ctx, q, "arrival", text(arrival))
	if err != nil || number.Missing() {
		return nil, err
	}
	return Get(ctx, q, number.Int())
}

// RecordArrival records that the run loaded an arrival.
func (r *Run) RecordArrival(ctx context.Context, q sink.Querier, arrival string) error {
	return exec(ctx, q, "add arrival", text(arrival), integer(r.Number))
}
