package main

import (
	"cmp"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/platform/fault"
)

// version may be set by the linker. Otherwise it comes from the build's own record.
var version string

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "loader FILE...",
		Short: "Make a database table match a data file",
		Long: `Loader makes a SQLite or PostgreSQL table match a CSV or JSON file: all or
nothing, with every row accounted for, and with a way back.

"loader FILE..." is short for "loader load FILE...", and takes its flags.`,
		Example: `  loader catalogue.csv
  loader query "SELECT count(*) FROM catalogue"
  loader tonight.csv --table catalogue --mode sync --dry-run`,
		Version: version, Args: cobra.ArbitraryArgs, SilenceErrors: true, SilenceUsage: true,
		SuggestionsMinimumDistance: 2,
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		root.Version = cmp.Or(version, info.Main.Version, "(devel)")
	}
	root.RunE = a.action(func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 && cmd.Flags().NFlag() == 0 && len(a.settings.Files) == 0 {
			cmd.SetOut(a.stderr)
			return cmp.Or(cmd.Help(), fault.Usage("name a file to load, or a command"))
		}
		if err := misspeltCommand(cmd, args); err != nil {
			return err
		}
		return a.load(cmd, args)
	})
	a.serveFlag(root)
	a.loadFlags(root)
	hideFlags(root)

	shared := root.PersistentFlags()
	shared.String("db", "", "the database: a `PATH`, sqlite://PATH or postgres://... (default loader.db)")
	shared.StringVarP(&a.configPath, "config", "c", "", "read settings from this YAML `FILE`")
	shared.StringVar(&a.job, "job", "", "use the config's job of this `NAME`")
	root.AddCommand(a.loadCommand(), a.inspectCommand(), a.runsCommand(), a.rejectsCommand(), a.undoCommand(), a.queryCommand(),
		a.printCommand(), a.countCommand(), a.sortCommand(), a.distinctCommand(), a.serveCommand())
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false
	}
	return root
}

// misspeltCommand tells a bare word that names no file from a file that is missing.
func misspeltCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 || strings.ContainsAny(args[0], "./-") {
		return nil
	}
	if _, err := os.Stat(args[0]); err == nil {
		return nil
	}
	hint := "see loader --help"
	if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		hint = "did you mean " + near[0] + "?"
	}
	return fault.Usage("%q is neither a command nor a file (%s)", args[0], hint)
}
