package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/render"
	"github.com/loader/loader/sink"
)

func (a *app) runsCommand() *cobra.Command {
	var limit int64
	cmd := &cobra.Command{
		Use:     "runs [N]",
		Short:   "List the latest runs, or show what one changed",
		Example: "  loader runs\n  loader runs 7 --samples 100",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.showRun(cmd.Context(), args[0])
			}
			return a.listRuns(cmd.Context(), limit)
		}),
	}
	cmd.Flags().String("table", "", "list only the runs on the table of this `NAME`")
	cmd.Flags().Int64Var(&limit, "limit", 50, "list at most `N` runs")
	a.reportFlags(cmd)
	return cmd
}

func (a *app) listRuns(ctx context.Context, limit int64) error {
	if limit < 1 {
		return fault.Usage("--limit must be at least 1")
	}
	runs, err := catalog.Runs(ctx, a.db, sink.KnownAs(ctx, a.db, a.settings.Table), 0, limit)
	switch {
	case errors.Is(err, sink.ErrNoDatabase):
		return fmt.Errorf("%w (load a file first, or name the database with --db)", err)
	case err != nil:
		return err
	case a.json:
		return printJSON(a.stdout, runs)
	case len(runs) == 0:
		a.tell("note", "there are no runs yet")
		return nil
	}
	grid := render.Grid{Right: map[int]bool{0: true, 5: true, 6: true, 7: true, 8: true, 9: true, 10: true}}
	grid.Add("run", "started", "table", "mode", "status", "read", "inserted", "updated", "deleted", "rejected", "took")
	for _, r := range runs {
		mode, status := r.Mode, string(r.Status)
		if r.Undoes != 0 {
			mode = fmt.Sprint("undo ", r.Undoes)
		}
		if r.UndoneBy != 0 {
			status = fmt.Sprint("undone by ", r.UndoneBy)
		}
		grid.Add(strconv.FormatInt(r.Number, 10), r.StartedAt.Local().Format(time.DateTime), r.Table, mode, status, humanize.Comma(r.Read),
			humanize.Comma(r.Inserted), humanize.Comma(r.Updated), humanize.Comma(r.Deleted), humanize.Comma(r.Rejected), duration(r))
	}
	if int64(len(runs)) == limit && runs[limit-1].Number > 1 {
		defer a.tell("note", "--limit N lists more runs")
	}
	return grid.Flush(a.stdout)
}

// findRun returns the run that an argument names.
func (a *app) findRun(ctx context.Context, arg string) (*catalog.Run, error) {
	number, err := runNumber(arg)
	if err != nil {
		return nil, err
	}
	return catalog.Get(ctx, a.db, number)
}

func (a *app) showRun(ctx context.Context, arg string) error {
	r, err := a.findRun(ctx, arg)
	if err != nil {
		return err
	}
	report, err := r.Report(ctx, a.db, a.samples)
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(a.stdout, report)
	}
	var p page
	p.headline(r)
	p.line("Started %s", r.StartedAt.Local().Format(time.DateTime+" MST"))
	for _, f := range r.Files {
		p.line("From %s", f.Name)
	}
	p.counts(r)
	switch {
	case r.Error != "":
		p.line("Stopped because: %s", r.Error)
	case r.Expired && r.KeepsRejects():
		p.line("Its changes are no longer kept (see --keep-runs).")
	case r.Expired:
		p.line("Its changes and rejects are no longer kept (see --keep-runs).")
	case r.Undo.First != nil && r.Changed() > 0:
		p.line("It filled an empty table, so its rows are not listed one by one.")
	}
	if r.UndoneBy != 0 {
		p.line("Undone by run %d.", r.UndoneBy)
	}
	p.changes(report)
	defer a.tellRemarks(report)
	return p.print(a.stdout)
}
