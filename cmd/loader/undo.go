package main

import (
	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/load/undo"
)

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
				DB: a.db, Runtime: a.runtime, Number: number,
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
