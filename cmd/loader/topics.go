package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/printing"
	"github.com/loader/loader/internal/render"
	"github.com/loader/loader/internal/streams"
	"github.com/loader/loader/internal/topic"
)

var errNoTopic = fault.Usage("--follow is for a topic, written kafka://BROKER/TOPIC")

func (a *app) fromTopic() bool { return len(a.settings.Files) == 1 && topic.IsURL(a.settings.Files[0]) }

// total sums up the batches of a stream.
type total struct {
	*history.Report
	batches int
	notes   streams.Notes
}

// stream runs a job on the command's topic, or on its standard input, and tells of each batch's notes and rejects as they come.
// With a table, the database keeps the offsets.
func (a *app) stream(ctx context.Context, table string, job streams.Job) (*total, error) {
	s := streams.Stream{
		URL: a.settings.Files[0], Shares: a.shares, Streaming: a.settings.Streaming, Table: table, Grace: time.Duration(a.settings.Grace),
		Meter: new(streams.Meter), Warn: func(message string) { a.tell("note", message) },
	}
	if a.takesTurns = true; table != "" {
		s.DB = a.db
	}
	t := &total{Report: history.NewReport(string(a.settings.Mode))}
	t.Table, t.Status = table, history.Skipped
	job.Added = func(r *history.Report) {
		t.Number, t.Status, t.Table, t.Mode, t.Key, t.KeyFrom = r.Number, r.Status, r.Table, r.Mode, r.Key, r.KeyFrom
		t.Created, t.Late, t.Multiplied, t.batches = t.Created || r.Created, t.Late+r.Late, t.Multiplied+r.Multiplied, t.batches+1
		t.Add(r.Counts)
		for _, note := range t.notes.Fresh(r.Notes) {
			a.tell("note", note)
		}
		if a.tellRejects(r.Rejects); r.Rejected > int64(len(r.Rejects)) && r.Number > 0 {
			a.tell("note", fmt.Sprintf("loader rejects %d lists all %s of that batch", r.Number, humanize.Comma(r.Rejected)))
		}
	}
	defer func() { t.DurationMS = time.Since(t.StartedAt).Milliseconds() }()
	defer showRate(a.stderr, s.Meter, "messages")()
	if s.URL == "-" {
		return t, s.RunLines(ctx, a.stdin, job)
	}
	return t, s.Run(ctx, job)
}

// concludeStream is conclude for batches that were stored. Those before a failure stand.
func (a *app) concludeStream(t *total, ending error) error {
	if ending != nil && !fault.IsUsage(ending) {
		t.Status, t.Error = history.Failed, fault.Redact(ending.Error())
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
	if ending == nil && t.Rejected > 0 {
		ending = errRejected
	}
	return cmp.Or(ending, err)
}

func (a *app) loadTopic(ctx context.Context, job load.Job) error {
	table, err := load.CheckTopic(job)
	if err != nil {
		return err
	}
	return a.concludeStream(a.stream(ctx, table, streams.Job{Add: func(ctx context.Context, b streams.Batch) (*history.Report, error) {
		return load.RunBatch(ctx, job, b)
	}}))
}

// endless fails for a format that is written only at the end, or needs a header that a later message could outgrow.
func endless(to string, allowed ...render.Format) error {
	for _, format := range append(allowed, "", render.JSONL) {
		if to == string(format) || topic.IsURL(to) {
			return nil
		}
	}
	return fault.Usage("--follow has no end, which --to %s would wait for (use jsonl)", to)
}

func (a *app) printTopic(ctx context.Context, job printing.Job) error {
	publishing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	printer, err := printing.NewPrinter(publishing, job, a.stdout, render.Format(a.to))
	if err = cmp.Or(err, endless(a.to, render.Lines)); err != nil {
		return err
	}
	t, err := a.stream(ctx, "", streams.Job{Add: func(ctx context.Context, b streams.Batch) (*history.Report, error) {
		batch, r := job, history.NewReport("")
		batch.Input, batch.Sources = b.Input(job.Input)
		printed, err := printer.Print(ctx, batch)
		r.Rejected, r.Rejects, r.Notes = printed.Rejected, printed.Rejects, printed.Notes
		return r, err
	}})
	return a.endStream(t, err)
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
