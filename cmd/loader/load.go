package main

import (
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/history"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/undo"
)

func (a *app) loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE...",
		Short: "Apply files to a table, as one run",
		Long: `Apply CSV or JSON files, in order, to one table as one run. - is standard input,
and s3://BUCKET/KEY an object. kafka://BROKER/TOPIC loads a topic's new messages,
as a run for each batch.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done with rejected rows,
4 stopped by a guard. After 1, 2 or 4 the table is unchanged.`,
		Example: `  loader load catalogue.csv
  loader load feed.csv.gz --table products --key ean --mode sync --dry-run
  loader load events.jsonl --mode append --db postgres://me@localhost/shop`,
		RunE: a.action(a.load),
	}
	a.serveFlag(cmd)
	a.loadFlags(cmd)
	return cmd
}

func (a *app) load(cmd *cobra.Command, args []string) error {
	if err := a.useFiles(args); err != nil {
		return err
	}
	job := load.Job{
		DB: a.db, Pool: a.pool, Shares: a.shares, Input: a.settings.Input, Target: a.settings.Target,
		Name: a.settings.Job(), Stdin: a.stdin, Progress: new(load.Progress), Samples: a.samples,
	}
	if a.explain {
		return a.printPlan(load.Explain(job))
	}
	if a.settings.Field != "" && (!a.thenServe || !a.fromTopic()) {
		return fault.Usage("this job counts distinct values (run it with loader distinct)")
	}
	if a.thenServe && a.fromTopic() {
		return a.serve(cmd, nil)
	}
	if a.thenServe {
		if _, err := load.Explain(job); err != nil {
			return err
		}
		return a.serve(cmd, &job)
	}
	for _, name := range []string{"listen", "watch"} {
		if cmd.Flags().Changed(name) {
			return fault.Usage("--%s needs loader serve, or --serve", name)
		}
	}
	if a.fromTopic() {
		return a.loadTopic(cmd.Context(), job)
	}
	if cmd.Flags().Changed("follow") {
		return errNoTopic
	}
	stop := showProgress(a.stderr, job.Progress)
	report, err := load.Run(cmd.Context(), job)
	stop()
	return a.conclude(report, err)
}

func (a *app) undoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "undo N",
		Short: "Take a run back",
		Long: `Restore a table's rows as they were before run N, as a new run. It is refused
(exit code 4) while a later run stands, or if a row that N wrote has been edited.`,
		Example: "  loader undo 7 --dry-run\n  loader undo 7",
		Args:    oneArg("a run's number"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			number, err := runNumber(args[0])
			if err != nil {
				return err
			}
			return a.conclude(undo.Run(cmd.Context(), undo.Job{
				DB: a.db, Pool: a.pool, Shares: a.shares, Number: number,
				Cascade: a.settings.Cascade, DryRun: a.settings.DryRun, Samples: a.samples,
			}))
		}),
	}
	cmd.Flags().Bool("dry-run", false, "show what would be restored, and change nothing")
	cascadeFlag(cmd)
	a.reportFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

// conclude reports a run that ended with this error, and returns what the command ends with.
func (a *app) conclude(report *history.Report, ending error) (err error) {
	if fault.IsUsage(ending) {
		return ending
	}
	if a.json {
		err = printJSON(a.stdout, report)
	} else if ending == nil {
		err = printSummary(a.stdout, report)
	}
	a.tellRemarks(report)
	switch {
	case ending != nil:
		return ending
	case err != nil: // the run stands, so the exit code must not say that it failed
		a.tell("loader", "cannot print the summary: "+err.Error())
	}
	if report.Rejected > 0 {
		return errRejected
	}
	return nil
}
