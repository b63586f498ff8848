package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/pipeline"
	"github.com/loader/loader/internal/schema/types"
	"github.com/loader/loader/internal/tool/render"
)

// page gathers lines for a person to read, in which a user's text cannot act on the terminal.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(render.Printable(fmt.Sprintf(format, args...)) + "\n")
}

func (p *page) print(out io.Writer) error {
	_, err := io.WriteString(out, p.String())
	return err
}

func printSummary(out io.Writer, report *catalog.Report) error {
	var p page
	p.headline(report.Run)
	p.counts(report.Run)
	p.changes(report)
	return p.print(out)
}

var keySources = map[catalog.KeySource]string{catalog.KeyOfTable: " (the table's)", catalog.KeyDefault: " (the default)"}

func (p *page) headline(r *catalog.Run) {
	if r.Status == catalog.DryRun {
		p.line("Dry run, nothing changed: %s", describe(r))
	} else {
		p.line("Run %d %s in %s: %s", r.Number, r.Status, duration(r), describe(r))
	}
}

func describe(r *catalog.Run) string {
	what := r.Mode + " into table " + r.Table
	if r.Created {
		what = r.Mode + " into new table " + r.Table
	}
	switch {
	case r.Undoes != 0:
		what = fmt.Sprintf("undo of run %d on table %s", r.Undoes, r.Table)
	case r.Mode == catalog.ModeDistinct:
	case len(r.Key) > 0:
		what += ", key " + strings.Join(r.Key, ", ") + keySources[r.KeyFrom]
	case r.Status != catalog.Failed:
		what += ", no key"
	}
	return what
}

func duration(r *catalog.Run) string {
	if r.DurationMS < 1000 {
		return strconv.FormatInt(r.DurationMS, 10) + "ms"
	}
	return (time.Duration(r.DurationMS) * time.Millisecond).Round(100 * time.Millisecond).String()
}

func (p *page) counts(r *catalog.Run) {
	width, rows, inserted := len(humanize.Comma(max(r.Read+r.Multiplied, r.Deleted))), r.Mode != catalog.ModeDistinct, "inserted"
	if !rows {
		inserted = "counted"
	}
	for _, count := range []struct {
		n      int64
		name   string
		always bool
	}{
		{r.Read, "read", r.Undoes == 0}, {r.Multiplied, "multiplied", false}, {r.Inserted, inserted, true}, {r.Updated, "updated", rows}, {r.Unchanged, "unchanged", rows && r.Undoes == 0},
		{r.Duplicates, "duplicates", false}, {r.Filtered, "filtered", false}, {r.Rejected, "rejected", false},
		{r.Deleted, "deleted", rows && r.Mode != string(config.Merge) && r.Mode != string(config.Append)},
	} {
		if count.always || count.n > 0 && r.Undoes == 0 {
			p.line("  %*s %s", width, humanize.Comma(count.n), count.name)
		}
	}
}

func (p *page) changes(report *catalog.Report) {
	if len(report.Changes) > 0 {
		p.line("")
	}
	for _, d := range report.Changes {
		var parts []string
		for _, f := range d.Key {
			parts = append(parts, f.Column+" "+quoted(f.New))
		}
		if d.File != "" {
			parts = append(parts, fmt.Sprintf("from %s:%d", d.File, d.Line))
		}
		p.line("%s %s", d.Op, strings.Join(parts, ", "))
		p.fields(d)
	}
	if rest := report.Changed() - int64(len(report.Changes)); rest > 0 && len(report.Changes) > 0 {
		p.line("and %s more (--samples N shows more)", humanize.Comma(rest))
	}
}

// wholeRowFields is how many fields of an inserted or deleted row are shown.
const wholeRowFields = 8

func (p *page) fields(d catalog.Diff) {
	width := 0
	for _, f := range d.Fields {
		width = max(width, len([]rune(f.Column)))
	}
	for i, f := range d.Fields {
		switch {
		case d.Op == "update":
			before, after := fromDifference(f.Old, f.New)
			p.line("    %-*s  %s -> %s", width, f.Column, quoted(before), quoted(after))
		case i == wholeRowFields:
			p.line("    and %d more (--json has them all)", len(d.Fields)-i)
			return
		case d.Op == "insert":
			p.line("    %-*s  %s", width, f.Column, quoted(f.New))
		default:
			p.line("    %-*s  %s", width, f.Column, quoted(f.Old))
		}
	}
}

// fromDifference drops most of a long start that two texts share, so that their excerpts differ.
func fromDifference(before, after *string) (_, _ *string) {
	const context = 20
	if before == nil || after == nil {
		return before, after
	}
	a, b, shared := []rune(*before), []rune(*after), 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	if shared <= context+5 {
		return before, after
	}
	return new("…" + string(a[shared-context:])), new("…" + string(b[shared-context:]))
}

func quoted(value *string) string {
	if value == nil {
		return "NULL"
	}
	return strconv.Quote(types.Excerpt(batcher.TextValue(*value)))
}

// tellRemarks writes a run's notes and first rejects to standard error.
func (a *app) tellRemarks(report *catalog.Report) {
	for _, note := range report.Notes {
		a.tell("note", note)
	}
	a.tellRejects(report.Rejects)
	if report.Rejected > 0 && report.Number > 0 && report.Status != catalog.Failed && report.KeepsRejects() {
		a.tell("note", fmt.Sprintf("loader rejects %d lists the rejected rows, and --to csv writes them out for mending", report.Number))
	}
}

func (a *app) tellRejects(rejects []pipeline.Reject) {
	for _, r := range rejects {
		a.tell("rejected", fmt.Sprintf("%s:%d: %s", r.File, r.Line, r.Reason))
	}
}
