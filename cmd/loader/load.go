package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/load"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/stream"
)

type loadCommand struct {
	app     *app
	report  reportFlags
	stages  stageFlags
	explain bool
	serve   bool
}

func newLoadCommand(a *app) *cobra.Command {
	c := &loadCommand{app: a}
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
		RunE: a.withSetUp(c.run),
	}
	c.addFlags(cmd)
	return cmd
}

func (c *loadCommand) addFlags(cmd *cobra.Command) {
	addDaemonFlags(cmd)
	hideFlags(cmd)
	cmd.Flags().BoolVar(&c.serve, "serve", false,
		`also run the daemon, during the load and after it; takes the flags of "loader serve"`)
	c.addJobFlags(cmd)
}

// addJobFlags adds the flags that describe the load itself, which "loader serve" takes too.
func (c *loadCommand) addJobFlags(cmd *cobra.Command) {
	addTargetFlags(cmd)
	c.report.addTo(cmd)
	addExplainFlag(cmd, &c.explain)
	addInputFlags(cmd, &c.stages)
	addFollowFlags(cmd)
	addGroupFlags(cmd)
	addTuningFlags(cmd)
}

// addTargetFlags adds the flags that say which table a load changes, and how.
func addTargetFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.String("table", "", "the table's `NAME`, or schema.table (default: from the first file's name)")
	f.StringSlice("key", nil, "the `COLUMNS` that identify a row (default: the table's key, else sku)")
	f.String("mode", "", "`MODE`: merge, sync, append or replace (default: merge with a key, else append)")
	f.Bool("dry-run", false, "do the run, show what it changes, and roll it back")
	f.String("blank", "", "`WHAT` an empty cell means: null, or keep the stored value (default null)")
	f.String("max-rejects", "", "refuse a run that rejects more than `N` or N% of its rows")
	f.String("max-deletes", "", "refuse a run that deletes more than `N` or N% of the table")
	addCascadeFlag(cmd)
	f.Bool("force", false,
		"append content that was appended before, or start on a topic whose first messages lack a named column")
	f.Bool("rebuild-indexes", false, "build indexes after a large write: faster, but blocks readers on PostgreSQL")
	f.Int("keep-runs", 0, "keep undo data and rejects for the table's last `N` runs (default 30)")
	f.String("id-column", "", "a new table's `NAME` for _id")
	f.String("line-column", "", "a new table's `NAME` for _line")
	f.String("run-column", "", "a new table's `NAME` for _run")

	setCompletions(cmd, "mode", "merge", "sync", "append", "replace")
	setCompletions(cmd, "blank", "null", "keep")
}

func (c *loadCommand) run(cmd *cobra.Command, args []string) error {
	a := c.app
	if err := a.setInput(args, c.stages.list); err != nil {
		return err
	}
	job := load.Job{
		DB:       a.db,
		Runtime:  a.runtime,
		Spec:     a.spec(),
		Target:   a.settings.Target,
		Name:     a.settings.Name,
		Progress: new(load.Progress),
		Samples:  c.report.samples,
	}
	if c.explain {
		return c.printPlan(cmd.Context(), job)
	}

	// The daemon follows a topic for any kind of job, so only there can a job that counts be run from here.
	servesTopic := c.serve && a.settings.FromTopic()
	if servesTopic {
		return serveTopic(a, cmd)
	}
	if a.settings.Field != "" {
		return fault.Usage("this job counts distinct values (run it with loader distinct)")
	}
	if c.serve {
		return c.loadAndServe(cmd, job)
	}

	for _, name := range []string{"listen", "watch"} {
		if cmd.Flags().Changed(name) {
			return fault.Usage("--%s needs loader serve, or --serve", name)
		}
	}
	if a.settings.FromTopic() {
		return c.loadTopic(cmd.Context(), job)
	}
	if cmd.Flags().Changed("follow") {
		return errFollowNeedsTopic
	}
	return c.loadFiles(cmd.Context(), job)
}

func (c *loadCommand) printPlan(ctx context.Context, job load.Job) error {
	explanation, err := load.Explain(ctx, job)
	if err != nil {
		return err
	}
	if err := printLines(c.app.stdout, explanation.Stages); err != nil {
		return err
	}
	c.app.logNotes(explanation.Notes)
	return nil
}

func (c *loadCommand) loadFiles(ctx context.Context, job load.Job) error {
	stopProgress := showProgress(c.app.stderr, job.Progress)
	report, err := load.Run(ctx, job)
	stopProgress()
	return c.app.finishRun(report, err, c.report.json)
}

func (c *loadCommand) loadTopic(ctx context.Context, job load.Job) error {
	table, err := load.CheckTopic(job)
	if err != nil {
		return err
	}

	loadBatch := func(ctx context.Context, batch stream.Batch) (*catalog.Report, error) {
		return load.RunBatch(ctx, job, batch)
	}
	totals, err := c.app.runStream(ctx, table, stream.Job{Add: loadBatch})
	return c.app.finishStream(totals, err, c.report.json)
}

func (c *loadCommand) loadAndServe(cmd *cobra.Command, job load.Job) error {
	if err := load.Check(job); err != nil {
		return err
	}
	s := &server{
		app:       c.app,
		stages:    c.stages.list,
		firstLoad: &job,
		json:      c.report.json,
	}
	return s.run(cmd)
}

// serveTopic runs the daemon with the command's own topic among its jobs.
func serveTopic(a *app, cmd *cobra.Command) error {
	// The flags' stages are in the command's settings already, and are not meant for the other jobs.
	s := &server{app: a, topicJob: &a.settings}
	return s.run(cmd)
}
