package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/loader/loader/config"
	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/printing"
	"github.com/loader/loader/internal/tool/render"
)

func (a *app) printCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "print FILE...",
		Short: "Run files through the stages, and print the rows",
		Example: `  loader print feed.csv --filter 'price > 10' --map 'value=price * stock'
  loader print regions.csv --join countries.csv --on iso_country=code --to jsonl
  loader print kafka://localhost:9092/events --follow
  loader print events.jsonl --to kafka://localhost:9092/events --key uid`,
		RunE: a.printing("print", func(cmd *cobra.Command, job printing.Job) (printing.Report, error) {
			if a.json {
				a.to = string(render.JSON)
			}
			if cmd.Flags().Changed("key") && !config.IsTopic(a.to) {
				return printing.Report{}, fault.Usage("--key is for --to kafka://BROKER/TOPIC")
			}
			if job.Key = a.settings.Key; a.settings.Follow && a.settings.FromTopic() {
				return printing.Report{}, a.printTopic(cmd.Context(), job)
			}
			if cmd.Flags().Changed("follow") {
				return printing.Report{}, errNoTopic
			}
			return printing.Print(cmd.Context(), job, a.stdout, render.Format(a.to))
		}),
	}
	a.formatFlags(cmd, "csv")
	cmd.Flags().Lookup("to").Usage += ", or publish to kafka://BROKER/TOPIC"
	cmd.Flags().StringSlice("key", nil, "the `COLUMNS` that make a published message's key, which picks its partition")
	cmd.Flags().IntVar(&a.samples, "samples", 5, "show up to `N` rejects")
	a.explainFlag(cmd)
	a.inputFlags(cmd)
	followFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

func (a *app) countCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "count FILE...",
		Short:   "Run files through the stages, and print the number of rows",
		Example: "  loader count feed.csv --filter 'stock == 0'\n  loader count server.log --format lines --filter 'line contains \"ERROR\"'",
		RunE: a.printing("count", func(cmd *cobra.Command, job printing.Job) (printing.Report, error) {
			count := printing.Count
			if a.settings.FromTopic() {
				count = printing.CountTopic
			}
			report, err := count(cmd.Context(), job)
			switch {
			case err != nil:
			case a.json:
				err = printJSON(a.stdout, report)
			default:
				if _, err = fmt.Fprintln(a.stdout, report.Rows); a.settings.FromTopic() {
					a.tell("rate", fmt.Sprintf("%s messages a second fetched, and %s also decoded", humanize.Comma(report.FetchRate), humanize.Comma(report.DecodeRate)))
				}
			}
			return report, err
		}),
	}
	a.reportFlags(cmd)
	a.explainFlag(cmd)
	a.inputFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

// printing wraps an action that needs no database.
func (a *app) printing(name string, act func(*cobra.Command, printing.Job) (printing.Report, error)) func(*cobra.Command, []string) error {
	return a.action(func(cmd *cobra.Command, args []string) error {
		if err := a.useFiles(args); err != nil {
			return err
		}
		job := printing.Job{Runtime: a.runtime, Spec: a.spec(), Samples: a.samples}
		if a.explain {
			return a.printPlan(printing.Explain(job, name))
		}
		report, err := act(cmd, job)
		return a.endUnrecorded(report.Notes, report.Rejects, report.Rejected, err)
	})
}
