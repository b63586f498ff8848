package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream"
	"github.com/loader/loader/internal/stream/distinct"
	"github.com/loader/loader/internal/stream/distinct/sketch"
	"github.com/loader/loader/internal/tool/render"
	"github.com/loader/loader/sink"
)

func (a *app) distinctCommand() *cobra.Command {
	var stored bool
	cmd := &cobra.Command{
		Use:   "distinct SOURCE...",
		Short: "Count distinct values in each window of time",
		Long: `Count the distinct values of a field in each window of event time. The source is
files, - for standard input, or kafka://BROKER/TOPIC. Events may come in any order.

With --table the sketches are merged into the database, and --stored rolls them
up to longer windows without reading the events again.`,
		Example: `  loader distinct events.jsonl --field uid --time ts --every 1m
  loader distinct kafka://localhost:9092/events --field user.id --time ts --follow --table visitors
  loader distinct --stored --table visitors --every 1d --to table`,
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			if err := a.useFiles(args); err != nil {
				return err
			}
			if stored && (len(args) > 0 || a.settings.Table == "") {
				return fault.Usage("--stored takes --table, and no source")
			}
			if counts := slices.ContainsFunc([]string{"field", "time", "algo", "precision", "follow"}, cmd.Flags().Changed); stored && (counts || len(a.stages.list) > 0) {
				return fault.Usage("--stored reads what has been counted, so it takes --every and --to, but no stages or ways of counting")
			}
			return a.distinct(cmd, stored)
		}),
	}
	f := cmd.Flags()
	f.String("field", "", "count the values of the field of this `NAME`, or at this dotted path")
	f.String("time", "", "the `NAME` of the field with each event's time (default: one count of everything)")
	f.String("every", "", "the `LENGTH` of windows, such as 30s, 5m, 1h, 1d, 1w, 1mo, 1y or all (default 1m)")
	choice(cmd, "algo", "count by this `METHOD`: hll, linear or exact (default hll)", "hll", "linear", "exact")
	f.Int("precision", 0, "use 2 to the power `N` registers (hll: 4 to 18, default 14) or bits (linear: 8 to 28, default 17)")
	choice(cmd, "to", "print in this `FORMAT`: jsonl, json, table or csv (default jsonl), or publish to kafka://BROKER/TOPIC", "jsonl", "json", "table", "csv")
	f.String("table", "", "keep the sketches in the database, behind a view of this `NAME`")
	f.BoolVar(&stored, "stored", false, "read the table's windows, rolled up to --every")
	f.Bool("force", false, "count content that the table has counted before, or start on a topic whose first messages lack a named field")
	f.String("lateness", "", "a followed window closes this `TIME` behind the slowest active partition (default 30s)")
	f.String("idle", "", "a partition is no longer active after this `TIME` with no message (default 30s)")
	a.reportFlags(cmd)
	f.Lookup("samples").Usage = "show up to `N` rejects"
	a.explainFlag(cmd)
	a.stageFlags(cmd)
	dialectFlags(cmd)
	followFlags(cmd)
	f.Lookup("follow").Usage = "go on reading a topic or standard input until Ctrl-C, and print windows as they close"
	groupFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

func (a *app) distinct(cmd *cobra.Command, stored bool) error {
	s := a.settings
	job := distinct.Job{
		Runtime: a.runtime, Spec: a.spec(), Counting: s.Counting, Samples: a.samples,
		DB: a.db, Table: s.Table, Name: s.Name, Force: s.Force, KeepRuns: s.KeepRuns,
	}
	inBatches := s.Follow || (s.Table != "" && s.FromTopic())
	switch {
	case stored:
		if !cmd.Flags().Changed("to") { // the job's is for new windows
			s.To = ""
		}
	case a.explain && inBatches:
		return a.printPlan(distinct.ExplainFollow(job))
	case a.explain:
		return a.printPlan(distinct.Explain(job))
	default:
		if err := distinct.Check(job); err != nil {
			return err
		}
	}
	if a.json && s.To == "" && (stored || s.Table == "") {
		s.To = string(render.JSON)
	}
	ctx := cmd.Context()
	publishing, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	if !s.Follow {
		context.AfterFunc(ctx, stop)
	}
	out, err := distinct.NewOutput(publishing, a.runtime, a.stdout, s.To)
	if err != nil {
		return err
	}
	if !stored && (s.Follow || s.Algo == string(sketch.Linear)) {
		out.Mark()
	}
	switch {
	case stored:
		err = distinct.Open(ctx, a.db, sink.KnownAs(ctx, a.db, s.Table), s.Every, func(w *distinct.Stored) error {
			if w.Algo == string(sketch.Linear) {
				out.Mark()
			}
			return w.All(ctx, out.Emit)
		})
	case inBatches:
		err = a.followDistinct(ctx, job, s.To, out)
	case s.Table != "":
		err = a.storeDistinct(ctx, job, out)
	default:
		err = a.countDistinct(ctx, job, out)
	}
	if err != nil && !errors.Is(err, errRejected) {
		return err
	}
	note, closing := out.Close()
	if note != "" {
		a.tell("note", note)
	}
	if out.Saturated > 0 {
		a.tell("note", english.Plural(out.Saturated, "window", "")+" saturated the bits of linear counting, and may have far more values (raise --precision, or use --algo hll)")
	}
	return cmp.Or(closing, err)
}

func (a *app) countDistinct(ctx context.Context, job distinct.Job, out *distinct.Output) error {
	job.Meter = new(stream.Meter)
	job.Meter.Add(0)
	stop := showRate(a.stderr, job.Meter, "events")
	report, err := distinct.Count(ctx, job, out.Emit)
	if stop(); err == nil && (isTerminal(a.stderr) || a.settings.FromTopic()) {
		a.tell("rate", fmt.Sprintf("%s events, %s a second", humanize.Comma(report.Read), humanize.Comma(int64(float64(report.Read)/time.Since(report.StartedAt).Seconds()))))
	}
	return a.endUnrecorded(report.Notes, report.Rejects, report.Rejected, err)
}

// storeDistinct prints the run's summary or, if they were asked for, the windows that it changed.
func (a *app) storeDistinct(ctx context.Context, job distinct.Job, out *distinct.Output) error {
	report, err := distinct.Store(ctx, job)
	if job.To == "" {
		return a.conclude(report, err)
	}
	if err == nil {
		if err = distinct.Send(ctx, job, out.EmitLast); err != nil {
			err = fmt.Errorf("run %d stands, and its windows will be put out with the next: %w", report.Number, err)
		}
	}
	return a.endUnrecorded(report.Notes, report.Rejects, report.Rejected, err)
}

func (a *app) followDistinct(ctx context.Context, job distinct.Job, to string, out *distinct.Output) error {
	if !a.settings.FromTopic() && (!slices.Equal(job.Files, []string{"-"}) || job.Table != "") {
		return fault.Usage("--follow is for a topic or, without --table, for standard input")
	}
	emit := out.Emit
	if !a.settings.Follow {
		emit = out.EmitLast
	}
	if job.Table != "" && to == "" {
		emit = nil
	} else if err := endless(to, render.CSV); err != nil && a.settings.Follow {
		return err
	}
	follower, err := distinct.Follow(job, emit)
	if err != nil {
		return err
	}
	advance := func(ctx context.Context, b stream.Batch) error {
		if !a.settings.Follow && !b.Last {
			return nil
		}
		return follower.Advance(ctx, b)
	}
	t, err := a.stream(ctx, job.Table, stream.Job{Add: follower.Add, Advance: advance})
	if t.Mode = catalog.ModeDistinct; emit == nil {
		return a.concludeStream(t, err)
	}
	if job.Table != "" {
		t.Late = 0 // they have been counted
	}
	return a.endStream(t, err)
}
