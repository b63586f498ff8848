package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/sink"
)

// Report is a run's record, with samples of what it did.
type Report struct {
	*Run
	Rejects []pipeline.Reject `json:"sample_rejects,omitempty"`
	Changes []Diff            `json:"changes,omitempty"`
}

// NewReport returns the report of a run that starts now.
func NewReport(mode string) *Report {
	return &Report{Run: &Run{Mode: mode, Status: Committed, StartedAt: time.Now().UTC().Truncate(time.Millisecond)}}
}

// Stop marks the run as ended by err, with nothing changed, and returns err.
func (r *Run) Stop(err error) error {
	r.Status, r.Error, r.Counts, r.Created, r.Undo = Failed, fault.Redact(err.Error()), Counts{Read: r.Read, Rejected: r.Rejected}, false, Undo{}
	if fault.IsRefused(err) {
		r.Status = Refused
	}
	return err
}

var errEnough = errors.New("enough rejects")

// Report reads a recorded run's first rejects, and its first changes of each kind.
func (r *Run) Report(ctx context.Context, q sink.Querier, samples int) (*Report, error) {
	report := &Report{Run: r}
	err := EachReject(ctx, q, r.Number, func(reject pipeline.Reject) error {
		if len(report.Rejects) == samples {
			return errEnough
		}
		report.Rejects = append(report.Rejects, reject)
		return nil
	})
	if err == nil || errors.Is(err, errEnough) {
		report.Changes, err = r.diffs(ctx, q, samples)
	}
	return report, err
}
