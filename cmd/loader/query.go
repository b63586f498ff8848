package main

import (
	"bufio"
	"cmp"

	"github.com/spf13/cobra"

	"github.com/loader/loader/batcher"
	"github.com/loader/loader/internal/fault"
	"github.com/loader/loader/internal/render"
)

func (a *app) queryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run one read-only query",
		Example: `  loader query "SELECT sku, price FROM catalogue ORDER BY price DESC LIMIT 5"
  loader query "SELECT * FROM catalogue" --to csv > catalogue.csv`,
		Args: oneArg("the SQL, in quotes"), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: a.action(func(cmd *cobra.Command, args []string) error {
			return a.printRows(func(write func(*batcher.Batch) error) error { return a.db.Query(cmd.Context(), args[0], nil, write) })
		}),
	}
	a.formatFlags(cmd, "table")
	return cmd
}

func (a *app) formatFlags(cmd *cobra.Command, usual string) {
	cmd.Flags().StringVar(&a.to, "to", "", "print in this `FORMAT`: table, csv, excel, json, jsonl or lines (default "+usual+")")
	complete(cmd, "to", "table", "csv", "excel", "json", "jsonl", "lines")
	a.jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("to", "json")
}

func (a *app) format() render.Format {
	if a.json {
		return render.JSON
	}
	return cmp.Or(render.Format(a.to), render.Table)
}

// printRows prints what produce writes, in the format that was asked for.
func (a *app) printRows(produce func(write func(*batcher.Batch) error) error) error {
	out := bufio.NewWriter(a.stdout)
	w, err := render.New(out, a.format())
	if err != nil {
		return fault.Usage("--to: %w", err)
	}
	if err := produce(w.Write); err != nil {
		return err
	}
	note, err := w.Close()
	if err = cmp.Or(err, out.Flush()); note != "" {
		a.tell("note", note)
	}
	return err
}
