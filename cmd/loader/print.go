package main

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/printing"
	"github.com/loader/loader/internal/render"
)

func (a *app) printCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "print FILE...",
		Short: "Run files through the stages, and print the rows",
		Example: `  loader print feed.csv --filter 'price > 10' --map 'value=price * stock'
  loader print regions.csv --join countries.csv --on iso_country=code --to jsonl`,
		RunE: a.printing("print", func(cmd *cobra.Command, job printing.Job) (printing.Report, error) {
			if a.json {
				a.to = string(render.JSON)
			}
			return printing.Print(cmd.Context(), job, a.stdout, render.Format(a.to))
		}),
	}
	a.formatFlags(cmd, "csv")
	cmd.Flags().IntVar(&a.samples, "samples", 5, "show up to `N` rejects")
	a.explainFlag(cmd)
	a.inputFlags(cmd)
	tuningFlags(cmd)
	return cmd
}

func (a *app) countCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "count FILE...",
		Short:   "Run files through the stages, and print the number of rows",
		Example: "  loader count feed.csv --filter 'stock == 0'\n  loader count server.log --format lines --filter 'line contains \"ERROR\"'",
		RunE: a.printing("count", func(cmd *cobra.Command, job printing.Job) (printing.Report, error) {
			report, err := printing.Count(cmd.Context(), job)
			switch {
			case err != nil:
			case a.json:
				err = printJSON(a.stdout, report)
			default:
				_, err = fmt.Fprintln(a.stdout, report.Rows)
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
		job := printing.Job{Pool: a.pool, Shares: a.shares, Input: a.settings.Input, Stdin: a.stdin, Samples: a.samples}
		if a.explain {
			return a.printPlan(printing.Explain(job, name))
		}
		report, err := act(cmd, job)
		for _, note := range report.Notes {
			a.tell("note", note)
		}
		if a.tellRejects(report.Rejects); err != nil || report.Rejected == 0 {
			return err
		}
		if report.Rejected > int64(len(report.Rejects)) {
			a.tell("note", english.Plural(int(report.Rejected), "row", "")+" rejected in all (--samples N lists more)")
		}
		return errRejected
	})
}
