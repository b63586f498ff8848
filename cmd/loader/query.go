package main

import (
	"github.com/spf13/cobra"
)

type queryCommand struct {
	app    *app
	output outputFlags
}

func newQueryCommand(a *app) *cobra.Command {
	c := &queryCommand{app: a}
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run one read-only query",
		Example: `  loader query "SELECT sku, price FROM catalogue ORDER BY price DESC LIMIT 5"
  loader query "SELECT * FROM catalogue" --to csv > catalogue.csv`,
		Args:              oneArg("the SQL, in quotes"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.withSetUp(c.run),
	}
	c.output.addTo(cmd, "table")
	return cmd
}

func (c *queryCommand) run(cmd *cobra.Command, args []string) error {
	return c.app.printRows(c.output.format(), func(write writeBatch) error {
		return c.app.db.Query(cmd.Context(), args[0], nil, write)
	})
}
