package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

type storedDetail struct {
	*Detail
	Undo *Undo `json:"undo"`
}

// TakeNumber gives the run its number. A rollback may not give it back, so a wrong command should be found first.
func (r *Run) TakeNumber(ctx context.Context, q sink.Querier) error {
	number, err := firstValue(ctx, q, "next run", integer(r.Number))
	if err != nil {
		return err
	}
	r.Number = number.Int()
	return nil
}

func (r *Run) stopClock() { r.DurationMS = time.Since(r.StartedAt).Milliseconds() }

func (r *Run) save(ctx context.Context, tx sink.Querier) error {
	r.stopClock()
	detail, err := json.Marshal(storedDetail{&r.Detail, &r.Undo})
	if err != nil {
		return err
	}
	args := []batcher.Value{
		integer(r.Number), text(r.Table), text(r.Mode), text(string(r.Status)),
		text(r.StartedAt.Format("2006-01-02T15:04:05.000Z07:00")), integer(r.DurationMS),
	}
	for _, count := range r.fields() {
		args = append(args, integer(*count))
	}
	_, err = sink.Named(ctx, tx, "add run", append(args, text(r.Error), text(string(detail)))...)
	return err
}

func queryRuns(ctx context.Context, q sink.Querier, name string, args ...batcher.Value) ([]*Run, error) {
	rows, err := sink.Named(ctx, q, name, args...)
	runs := make([]*Run, len(rows))
	for i, row := range rows {
		r := &Run{
			Number: row.Value(0).Int(), Table: row.Value(1).String(), Mode: row.Value(2).String(), Status: Status(row.Value(3).String()),
			DurationMS: row.Value(5).Int(), Error: row.Value(14).String(), UndoneBy: row.Value(15).Int(), Expired: row.Value(16).Int() != 0,
		}
		for n, count := range r.fields() {
			*count = row.Value(6 + n).Int()
		}
		for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00"} {
			if at, err := time.Parse(layout, row.Value(4).String()); err == nil {
				r.StartedAt = at.UTC()
			}
		}
		if err := json.Unmarshal(row.Value(17).Data(), &storedDetail{&r.Detail, &r.Undo}); err != nil {
			return nil, fmt.Errorf("the record of run %d is damaged: %w", r.Number, err)
		}
		runs[i] = r
	}
	return runs, err
}

// Runs returns the latest runs, newest first: of one table or, with no name, of all. Unless before is 0, they have lower numbers.
func Runs(ctx context.Context, q sink.Querier, table string, before, limit int64) ([]*Run, error) {
	before = cmp.Or(before, math.MaxInt64)
	if version, err := sink.Version(ctx, q); version == 0 {
		return []*Run{}, err
	}
	if table == "" {
		return queryRuns(ctx, q, "runs", integer(before), integer(limit))
	}
	return queryRuns(ctx, q, "runs of table", text(table), integer(before), integer(limit))
}

// ErrNoRun is returned by Get.
var ErrNoRun = errors.New("there is no run")

// Get returns one run.
func Get(ctx context.Context, q sink.Querier, number int64) (*Run, error) {
	version, err := sink.Version(ctx, q)
	var runs []*Run
	if version > 0 {
		runs, err = queryRuns(ctx, q, "run", integer(number))
	}
	if err != nil {
		return nil, err
	}
	if len(runs) == 0 {
		return nil, fault.Usage("%w %d (see loader runs)", ErrNoRun, number)
	}
	return runs[0], nil
}

// LastStanding returns the latest run after r that changed its table and has not been undone, or nil.
func (r *Run) LastStanding(ctx context.Context, q sink.Querier) (*Run, error) {
	runs, err := queryRuns(ctx, q, "last standing run", text(r.Table), integer(r.Number))
	if len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}
