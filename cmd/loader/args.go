package main

import (
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/loader/loader/internal/catalog"
	"github.com/loader/loader/internal/platform/fault"
)

// oneArg requires exactly one argument, and describes it as what if there is not.
func oneArg(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fault.Usage("%s takes one argument: %s", cmd.Name(), what)
		}
		return nil
	}
}

func parseRunNumber(arg string) (int64, error) {
	number, err := strconv.ParseInt(arg, 10, 64)
	if err != nil || number < 1 {
		return 0, fault.Usage("%q is not a run number (see loader runs)", arg)
	}
	return number, nil
}

// findRun returns the run that an argument names.
func (a *app) findRun(ctx context.Context, arg string) (*catalog.Run, error) {
	number, err := parseRunNumber(arg)
	if err != nil {
		return nil, err
	}
	return catalog.Get(ctx, a.db, number)
}

// shellSafe matches a word that means nothing special to a shell.
var shellSafe = regexp.MustCompile(`^[\pL\pN_./,:@+-]+$`)

// shellQuote returns text as one argument of a shell command.
func shellQuote(text string) string {
	if shellSafe.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
