package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/schema/types"
)

func printSummary(out io.Writer, report *catalog.Report) error {
	var p page
	p.headline(report.Run)
	if !report.IsSum() {
		p.counts(report.Run)
		p.changes(report)
	}
	p.parts(report)
	return p.print(out)
}

// parts adds a paragraph for each of a run's tables, but for one that the run's own counts are of.
func (p *page) parts(report *catalog.Report) {
	isSum := report.IsSum()
	for _, part := range report.Tables {
		if !isSum && part.AddedFor == "" {
			continue
		}
		p.line("")
		p.line("%s", describePart(part.Run))
		p.counts(part.Run)
		p.changes(part)
	}
}

func describePart(part *catalog.Run) string {
	description := describeRun(part)
	switch {
	case part.Undoes != 0:
		description = "table " + part.Table + describeScope(part)
	case part.AddedFor != "":
		description = "added to table " + part.Table + " by a lookup"
	case part.Status == catalog.Skipped:
		description = "skipped: " + description
	}
	if part.Job != "" {
		return part.Job + ": " + description
	}
	return description
}

func describeScope(run *catalog.Run) string {
	if run.Scope == nil {
		return ""
	}
	return " (" + run.Scope.String() + ")"
}

func printStreamSummary(out io.Writer, totals *streamTotals) error {
	var p page
	run := totals.report.Run
	if totals.batches == 0 {
		p.line("No new messages for table %s", run.Table)
		return p.print(out)
	}

	batches := english.Plural(totals.batches, "batch", "batches")
	p.line("%s committed in %s, the last as run %d: %s", batches, formatDuration(run), run.Number, describeRun(run))
	p.counts(run)
	return p.print(out)
}

func (p *page) headline(run *catalog.Run) {
	if run.Status == catalog.DryRun {
		p.line("Dry run, nothing changed: %s", describeRun(run))
	} else {
		p.line("Run %d %s in %s: %s", run.Number, run.Status, formatDuration(run), describeRun(run))
	}
}

// keySourceSuffixes say where a key came from, if the user did not give it.
var keySourceSuffixes = map[catalog.KeySource]string{
	catalog.KeyOfTable: " (the table's)",
	catalog.KeyDefault: " (the default)",
}

func describeRun(run *catalog.Run) string {
	switch isSum := run.IsSum(); {
	case isSum && run.Undoes != 0:
		return fmt.Sprintf("undo of run %d on %s", run.Undoes, run.Table)
	case isSum:
		return "loads into " + run.Table
	case run.Undoes != 0:
		return fmt.Sprintf("undo of run %d on table %s%s", run.Undoes, run.Table, describeScope(run))
	}

	description := run.Mode + " into table " + run.Table
	if run.Created {
		description = run.Mode + " into new table " + run.Table
	}
	description += describeScope(run)
	switch {
	case run.Mode == catalog.ModeDistinct:
		return description
	case len(run.Key) > 0:
		return description + ", key " + strings.Join(run.Key, ", ") + keySourceSuffixes[run.KeyFrom]
	case run.Status == catalog.Failed: // It may have failed before it chose a key.
		return description
	default:
		return description + ", no key"
	}
}

func formatDuration(run *catalog.Run) string {
	if run.DurationMS < 1000 {
		return strconv.FormatInt(run.DurationMS, 10) + "ms"
	}
	duration := time.Duration(run.DurationMS) * time.Millisecond
	return duration.Round(100 * time.Millisecond).String()
}

// counts adds a line for each count that this kind of run always shows.
// Unless the run is an undo, it adds the other counts too, where they are above zero.
func (p *page) counts(run *catalog.Run) {
	if run.AddedFor != "" && run.Undoes == 0 {
		p.line("  %s inserted", humanize.Comma(run.Inserted))
		return
	}
	isUndo := run.Undoes != 0
	storesRows := run.Mode != catalog.ModeDistinct
	canDelete := storesRows && run.Mode != string(config.Merge) && run.Mode != string(config.Append)
	insertedLabel := "inserted"
	if !storesRows {
		insertedLabel = "counted"
	}

	largest := max(run.Read+run.Multiplied, run.Deleted, run.Retired)
	width := len(humanize.Comma(largest))

	counts := []struct {
		label  string
		value  int64
		always bool
	}{
		{label: "read", value: run.Read, always: !isUndo},
		{label: "multiplied", value: run.Multiplied},
		{label: insertedLabel, value: run.Inserted, always: true},
		{label: "updated", value: run.Updated, always: storesRows},
		{label: "unchanged", value: run.Unchanged, always: storesRows && !isUndo},
		{label: "duplicates", value: run.Duplicates},
		{label: "filtered", value: run.Filtered},
		{label: "rejected", value: run.Rejected},
		{label: "deleted", value: run.Deleted, always: canDelete && run.Retired == 0},
		{label: "retired", value: run.Retired},
	}
	for _, count := range counts {
		if count.always || (count.value > 0 && !isUndo) {
			p.line("  %*s %s", width, humanize.Comma(count.value), count.label)
		}
	}
}

// changes adds a report's samples of changed rows.
func (p *page) changes(report *catalog.Report) {
	if len(report.Changes) == 0 {
		return
	}

	p.line("")
	for _, change := range report.Changes {
		var parts []string
		for _, field := range change.Key {
			parts = append(parts, field.Column+" "+quoteValue(field.New))
		}
		if change.File != "" {
			parts = append(parts, fmt.Sprintf("from %s:%d", change.File, change.Line))
		}
		p.line("%s %s", change.Op, strings.Join(parts, ", "))
		p.fields(change)
	}

	if notShown := report.Changed() - int64(len(report.Changes)); notShown > 0 {
		p.line("and %s more (--samples N shows more)", humanize.Comma(notShown))
	}
}

// maxRowFields is how many fields of an inserted or deleted row are shown.
const maxRowFields = 8

func (p *page) fields(change catalog.Diff) {
	width := 0
	for _, field := range change.Fields {
		width = max(width, utf8.RuneCountInString(field.Column))
	}

	for i, field := range change.Fields {
		switch {
		case change.Op == "update":
			before, after := trimCommonPrefix(field.Old, field.New)
			p.line("    %-*s  %s -> %s", width, field.Column, quoteValue(before), quoteValue(after))
		case i == maxRowFields:
			p.line("    and %d more (--json has them all)", len(change.Fields)-i)
			return
		case change.Op == "insert":
			p.line("    %-*s  %s", width, field.Column, quoteValue(field.New))
		default:
			p.line("    %-*s  %s", width, field.Column, quoteValue(field.Old))
		}
	}
}

// trimCommonPrefix drops most of a long start that two texts share, so that their excerpts differ.
func trimCommonPrefix(before, after *string) (*string, *string) {
	const (
		keptRunes    = 20 // This much of the prefix stays, as context.
		longestWhole = 25 // A prefix of up to this length is not worth cutting.
	)
	if before == nil || after == nil {
		return before, after
	}

	beforeRunes := []rune(*before)
	afterRunes := []rune(*after)
	common := 0
	for common < min(len(beforeRunes), len(afterRunes)) && beforeRunes[common] == afterRunes[common] {
		common++
	}
	if common <= longestWhole {
		return before, after
	}

	start := common - keptRunes
	return new("…" + string(beforeRunes[start:])), new("…" + string(afterRunes[start:]))
}

// quoteValue returns a quoted excerpt of a value, or NULL.
func quoteValue(value *string) string {
	if value == nil {
		return "NULL"
	}
	return strconv.Quote(types.Excerpt(batcher.TextValue(*value)))
}
