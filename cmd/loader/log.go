package main

import (
	"fmt"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/render"
)

// log writes a labelled line to standard error. If that fails, there is nowhere to say so.
func (a *app) log(label, message string) {
	_, _ = fmt.Fprintf(a.stderr, "%s: %s\n", label, render.Printable(fault.Redact(message)))
}

func (a *app) note(message string) {
	a.log("note", message)
}

func (a *app) noteWaiting() {
	if !a.waitQuietly {
		a.note("waiting for another writer to finish")
	}
}

func (a *app) logNotes(notes []string) {
	for _, note := range notes {
		a.note(note)
	}
}

func (a *app) logRejects(rejects []pipeline.Reject) {
	for _, reject := range rejects {
		a.log("rejected", fmt.Sprintf("%s:%d: %s", reject.File, reject.Line, reject.Reason))
	}
}

// logNotesAndRejects writes a run's notes and first rejects, and says where the other rejects can be found.
func (a *app) logNotesAndRejects(report *catalog.Report) {
	a.logNotes(report.Notes)
	a.logRejects(report.Rejects)

	stored := report.Number > 0 && report.Status != catalog.Failed && report.KeepsRejects()
	if report.Rejected > 0 && stored {
		const hint = "loader rejects %d lists the rejected rows, and --to csv writes them out for mending"
		a.note(fmt.Sprintf(hint, report.Number))
	}
}
