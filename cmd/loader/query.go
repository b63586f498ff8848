package main

import (
	"github.com/spf13/cobra"

	"github.com/loader/loader/batcher"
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
