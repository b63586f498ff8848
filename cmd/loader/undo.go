package main

import (
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/load/undo"
)

type undoCommand struct {
	app    *app
	report reportFlags
}

func newUndoCommand(a *app) *cobra.Command {
	c := &undoCommand{app: a}
	cmd := &cobra.Command{
		Use:   "undo N",
		Short: "Take a run back",
		Long: `Restore a table's rows as they were before run N, as a new run. It is refused
(exit code 4) while a later run stands, or if a row that N wrote has been edited.`,
		Example:           "  loader undo 7 --dry-run\n  loader undo 7",
		Args:              oneArg("a run's number"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              a.withSetUp(c.run),
	}

	cmd.Flags().Bool("dry-run", false, "show what would be restored, and change nothing")
	addCascadeFlag(cmd)
	c.report.addTo(cmd)
	addTuningFlags(cmd)
	return cmd
}

func (c *undoCommand) run(cmd *cobra.Command, args []string) error {
	a := c.app
	number, err := parseRunNumber(args[0])
	if err != nil {
		return err
	}

	report, err := undo.Run(cmd.Context(), undo.Job{
		DB:      a.db,
		Runtime: a.runtime,
		Number:  number,
		Cascade: a.settings.Cascade,
		DryRun:  a.settings.DryRun,
		Samples: c.report.samples,
	})
	return a.finishRun(report, err, c.report.json)
}
