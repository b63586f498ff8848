package loader

import (
	"errors"
	"fmt"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
)

// Result says what a run did. For a load, Read plus Multiplied is the sum of the other counts but Deleted and
// Retired.
type Result struct {
	Run int64
	// Skipped is set if the content had been appended before, so that nothing was done.
	Skipped bool
	// Multiplied is how many rows joins added.
	Multiplied int64

	Read, Inserted, Updated, Unchanged, Duplicates, Filtered, Rejected, Deleted int64
	// Notes point out what was skipped or guessed.
	Notes []string

	// Retired counts the rows that OnMissing has updated.
	Retired int64
	Table   string
	// Tables has the result for each table, in a run that was given several or whose lookups may add rows.
	Tables []Result
}

func resultOf(report *catalog.Report) Result {
	var tables []Result
	for _, part := range report.Tables {
		tables = append(tables, resultOf(part))
	}
	return Result{
		Run:        report.Number,
		Skipped:    report.Status == catalog.Skipped,
		Multiplied: report.Multiplied,
		Read:       report.Read,
		Inserted:   report.Inserted,
		Updated:    report.Updated,
		Unchanged:  report.Unchanged,
		Duplicates: report.Duplicates,
		Filtered:   report.Filtered,
		Rejected:   report.Rejected,
		Deleted:    report.Deleted,
		Notes:      report.Notes,
		Retired:    report.Retired,
		Table:      report.Table,
		Tables:     tables,
	}
}

// ErrRefused is found in the error of a load or an undo that a guard stopped.
var ErrRefused = errors.New("refused")

// markRefused adds ErrRefused to a run's error, if a guard stopped the run.
func markRefused(report *catalog.Report, err error) error {
	if report.Status != catalog.Refused {
		return err
	}
	return fmt.Errorf("%w: %w", ErrRefused, err)
}

// RejectedError is returned by an action that is done, but rejected some rows. Its other results hold.
type RejectedError struct {
	Rows  int64
	first pipeline.Reject
}

func (e *RejectedError) Error() string {
	first := e.first
	return fmt.Sprintf("rejected %d of the rows, starting with %s:%d: %s", e.Rows, first.File, first.Line, first.Reason)
}

// rejectedError returns a *RejectedError, or nil if the sample has no rejects.
func rejectedError(rows int64, sample []pipeline.Reject) error {
	if len(sample) == 0 {
		return nil
	}
	return &RejectedError{Rows: rows, first: sample[0]}
}
