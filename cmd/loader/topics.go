package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/internal/tool/printing"
	"github.com/loader/loader/internal/tool/render"
)

var errNoTopic = fault.Usage("--follow is for a topic, written kafka://BROKER/TOPIC")

// total sums up the batches of a stream.
type total struct {
	*catalog.Report
	batches int
	notes   stream.Notes
}

// stream runs a job on the command's topic, or on its standard input, and tells of each batch's notes and rejects as they come.
// With a table, the database keeps the offsets.
func (a *app) stream(ctx context.Context, table string, job stream.Job) (*total, error) {
	s := stream.Stream{
		URL: a.settings.Files[0], Runtime: a.runtime, Streaming: a.settings.Streaming, Table: table, Grace: a.settings.GracePeriod(),
		Meter: new(stream.Meter), Warn: func(message string) { a.tell("note", message) },
	}
	if a.takesTurns = true; table != "" {
		s.DB = a.db
	}
	t := &total{Report: catalog.NewReport(string(a.settings.Mode))}
	t.Table, t.Status = table, catalog.Skipped
	job.Added = func(r *catalog.Report) {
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

func (a *app) loadTopic(ctx context.Context, job load.Job) error {
	table, err := load.CheckTopic(job)
	if err != nil {
		return err
	}
	return a.concludeStream(a.stream(ctx, table, stream.Job{Add: func(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
		return load.RunBatch(ctx, job, b)
	}}))
}

// endless fails for a format that is written only at the end, or needs a header that a later message could outgrow.
func endless(to string, allowed ...render.Format) error {
	for _, format := range append(allowed, "", render.JSONL) {
		if to == string(format) || config.IsTopic(to) {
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
	t, err := a.stream(ctx, "", stream.Job{Add: func(ctx context.Context, b stream.Batch) (*catalog.Report, error) {
		batch, r := job, catalog.NewReport("")
		batch.Input, batch.Sources = b.Input(job.Input)
		printed, err := printer.Print(ctx, batch)
		r.Rejected, r.Rejects, r.Notes = printed.Rejected, printed.Rejects, printed.Notes
		return r, err
	}})
	return a.endStream(t, err)
}
