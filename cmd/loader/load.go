package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/platform/fault"
)

func (a *app) loadCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "load FILE...",
		Short: "Apply files to a table, as one run",
		Long: `Apply CSV or JSON files, in order, to one table as one run. - is standard input,
and s3://BUCKET/KEY an object. kafka://BROKER/TOPIC loads a topic's new messages,
as a run for each batch.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done with rejected rows,
4 stopped by a guard. After 1, 2 or 4 the table is unchanged, but for a topic's
earlier batches.`,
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
		DB: a.db, Runtime: a.runtime, Spec: a.spec(), Target: a.settings.Target,
		Name: a.settings.Name, Progress: new(load.Progress), Samples: a.samples,
	}
	if a.explain {
		return a.explainLoad(cmd.Context(), job)
	}
	if a.settings.Field != "" && (!a.thenServe || !a.settings.FromTopic()) {
		return fault.Usage("this job counts distinct values (run it with loader distinct)")
	}
	if a.thenServe && a.settings.FromTopic() {
		return a.serve(cmd, nil)
	}
	if a.thenServe {
		if err := load.Check(job); err != nil {
			return err
		}
		return a.serve(cmd, &job)
	}
	for _, name := range []string{"listen", "watch"} {
		if cmd.Flags().Changed(name) {
			return fault.Usage("--%s needs loader serve, or --serve", name)
		}
	}
	if a.settings.FromTopic() {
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

func (a *app) explainLoad(ctx context.Context, job load.Job) error {
	explanation, err := load.Explain(ctx, job)
	if err := a.printPlan(explanation.Stages, err); err != nil {
		return err
	}
	for _, note := range explanation.Notes {
		a.tell("note", note)
	}
	return nil
}
