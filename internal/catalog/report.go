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
	// Tables has the report of each of Run.Tables.
	Tables []*Report `json:"tables,omitempty"`
}

// NewReport returns the report of a run that starts now.
func NewReport(mode string) *Report {
	now := time.Now().UTC().Truncate(time.Millisecond)
	return &Report{Run: &Run{Mode: mode, Status: Committed, StartedAt: now}}
}

// Stop marks the run as ended by err, with nothing changed, and returns err.
func (r *Run) Stop(err error) error {
	r.Status = Failed
	if fault.IsRefused(err) {
		r.Status = Refused
	}
	r.Error = fault.Redact(err.Error())
	r.Counts = Counts{Read: r.Read, Rejected: r.Rejected}
	r.Created = false
	r.Undo = Undo{}
	return err
}

var errEnough = errors.New("enough has been read")

// Report reads a recorded run's first rejects, and its first changes of each kind.
func (r *Run) Report(ctx context.Context, q sink.Querier, samples int) (*Report, error) {
	var parts []*Report
	for _, part := range r.Parts() {
		report, err := part.partReport(ctx, q, samples)
		if err != nil {
			return nil, err
		}
		parts = append(parts, report)
	}
	return Combine(parts), nil
}

func (r *Run) partReport(ctx context.Context, q sink.Querier, samples int) (*Report, error) {
	report := &Report{Run: r}
	err := r.EachReject(ctx, q, func(reject pipeline.Reject) error {
		if len(report.Rejects) == samples {
			return errEnough
		}
		report.Rejects = append(report.Rejects, reject)
		return nil
	})
	if err != nil && !errors.Is(err, errEnough) {
		return report, err
	}
	report.Changes, err = r.diffs(ctx, q, samples)
	return report, err
}
