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

// storedDetail is the JSON in a run's record.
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

func (r *Run) save(ctx context.Context, q sink.Querier) error {
	r.stopClock()
	detail, err := json.Marshal(storedDetail{Detail: &r.Detail, Undo: &r.Undo})
	if err != nil {
		return err
	}
	args := []batcher.Value{
		integer(r.Number),
		text(r.Table),
		text(r.Mode),
		text(string(r.Status)),
		text(r.StartedAt.Format("2006-01-02T15:04:05.000Z07:00")),
		integer(r.DurationMS),
	}
	for _, count := range r.fields() {
		args = append(args, integer(*count))
	}
	args = append(args, text(r.Error), text(string(detail)))
	return exec(ctx, q, "add run", args...)
}

func queryRuns(ctx context.Context, q sink.Querier, name string, args ...batcher.Value) ([]*Run, error) {
	rows, err := sink.Named(ctx, q, name, args...)
	if err != nil {
		return nil, err
	}
	runs := make([]*Run, len(rows))
	for i, row := range rows {
		if runs[i], err = parseRun(row); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// parseRun reads a row of _loader_runs, whose counts are its columns 6 to 13.
func parseRun(row batcher.Row) (*Run, error) {
	r := &Run{
		Number:     row.Value(0).Int(),
		Table:      row.Value(1).String(),
		Mode:       row.Value(2).String(),
		Status:     Status(row.Value(3).String()),
		StartedAt:  parseTime(row.Value(4).String()),
		DurationMS: row.Value(5).Int(),
		Error:      row.Value(14).String(),
		UndoneBy:   row.Value(15).Int(),
		Expired:    row.Value(16).Int() != 0,
	}
	for i, count := range r.fields() {
		*count = row.Value(6 + i).Int()
	}
	if err := json.Unmarshal(row.Value(17).Data(), &storedDetail{Detail: &r.Detail, Undo: &r.Undo}); err != nil {
		return nil, fmt.Errorf("the record of run %d is damaged: %w", r.Number, err)
	}
	return r, nil
}

// parseTime reads a time as it was written, or as a database that has a type for it gives it back.
func parseTime(stored string) time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z07:00"} {
		if at, err := time.Parse(layout, stored); err == nil {
			return at.UTC()
		}
	}
	return time.Time{}
}

// Runs returns the latest runs, newest first: of one table or, with no name, of all.
// Unless before is 0, their numbers are lower than that.
func Runs(ctx context.Context, q sink.Querier, table string, before, limit int64) ([]*Run, error) {
	version, err := sink.Version(ctx, q)
	if err != nil || version == 0 {
		return []*Run{}, err
	}
	before = cmp.Or(before, math.MaxInt64)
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
	if err != nil {
		return nil, err
	}
	if version > 0 {
		runs, err := queryRuns(ctx, q, "run", integer(number))
		if err != nil {
			return nil, err
		}
		if len(runs) > 0 {
			return runs[0], nil
		}
	}
	return nil, fault.Usage("%w %d (see loader runs)", ErrNoRun, number)
}

// LastStanding returns the latest run after r that changed its table and has not been undone, or nil.
func (r *Run) LastStanding(ctx context.Context, q sink.Querier) (*Run, error) {
	runs, err := queryRuns(ctx, q, "last standing run", text(r.Table), integer(r.Number))
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	return runs[0], nil
}

// WithChanges returns the table's runs that changed it and have not expired, newest first.
func WithChanges(ctx context.Context, q sink.Querier, table string) ([]*Run, error) {
	return queryRuns(ctx, q, "runs with changes", text(table))
}

// LastCommitted returns the number of the table's latest run that committed, or 0.
func LastCommitted(ctx context.Context, q sink.Querier, table string) (int64, error) {
	number, err := firstValue(ctx, q, "last committed run", text(table))
	return number.Int(), err
}
