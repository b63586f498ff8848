package main

import (
	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
)

// conclude reports a run that ended with this error, and returns what the command ends with.
func (a *app) conclude(report *catalog.Report, ending error) (err error) {
	if fault.IsUsage(ending) {
		return ending
	}
	if a.json {
		err = printJSON(a.stdout, report)
	} else if ending == nil {
		err = printSummary(a.stdout, report)
	}
	a.tellRemarks(report)
	return a.endRecorded(report, ending, err)
}

// endRecorded returns what a command ends with once it has tried to print its summary.
func (a *app) endRecorded(report *catalog.Report, ending, printing error) error {
	switch {
	case ending != nil:
		return ending
	case printing != nil: // the run stands, so the exit code must not say that it failed
		a.tell("loader", "cannot print the summary: "+printing.Error())
	}
	if report.Rejected > 0 {
		return errRejected
	}
	return nil
}

// endUnrecorded tells what became of rows that no run has a record of, and returns what the command ends with.
func (a *app) endUnrecorded(notes []string, sample []pipeline.Reject, rejected int64, err error) error {
	for _, note := range notes {
		a.tell("note", note)
	}
	if a.tellRejects(sample); err != nil || rejected == 0 {
		return err
	}
	if rejected > int64(len(sample)) {
		a.tell("note", english.Plural(int(rejected), "row", "")+" rejected in all (--samples N lists more)")
	}
	return errRejected
}

// concludeStream is conclude for batches that were stored. Those before a failure stand.
func (a *app) concludeStream(t *total, ending error) error {
	if ending != nil && !fault.IsUsage(ending) {
		t.Status, t.Error = catalog.Failed, fault.Redact(ending.Error())
	}
	var p page
	if t.batches == 0 {
		p.line("No new messages for table %s", t.Table)
	} else {
		p.line("%s committed in %s, the last as run %d: %s", english.Plural(t.batches, "batch", "batches"), duration(t.Run), t.Number, describe(t.Run))
		p.counts(t.Run)
	}
	var err error
	switch {
	case a.json && !fault.IsUsage(ending):
		err = printJSON(a.stdout, t.Report)
	case ending == nil || t.batches > 0:
		err = p.print(a.stdout)
	}
	return a.endRecorded(t.Report, ending, err)
}

// endStream is endUnrecorded for a stream, which has told the details as it went.
func (a *app) endStream(t *total, err error) error {
	if t.Late > 0 {
		a.tell("note", english.Plural(int(t.Late), "event", "")+" came too late to be counted")
	}
	if t.Rejected > 0 {
		a.tell("note", english.Plural(int(t.Rejected), "message", "")+" rejected in all")
	}
	if err == nil && t.Late+t.Rejected > 0 {
		return errRejected
	}
	return err
}
