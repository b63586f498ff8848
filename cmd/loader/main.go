// Loader makes a database table match a data file. Run "loader --help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/loader/loader/internal/platform/fault"
	"github.com/loader/loader/internal/tool/render"
)

// Scripts depend on the exit codes.
const (
	exitDone     = 0
	exitFailed   = 1
	exitUsage    = 2
	exitRejected = 3
	exitRefused  = 4
)

// errRejected ends a run that is done but rejected some rows, which its summary has said.
var errRejected = errors.New("some rows were rejected")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once, which is also safe
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr}
	defer a.close()
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	command, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errRejected):
		return exitRejected
	case !a.started: // cobra turned the command line down
		err = fault.Usage("%w (see %s --help)", err, command.CommandPath())
	}
	for line := range strings.Lines(err.Error()) {
		a.tell("loader", strings.TrimSuffix(line, "\n"))
	}
	switch {
	case fault.IsUsage(err):
		return exitUsage
	case fault.IsRefused(err):
		return exitRefused
	default:
		return exitFailed
	}
}

// tell writes a line to standard error. If that fails, there is nowhere to say so.
func (a *app) tell(label, message string) {
	_, _ = fmt.Fprintf(a.stderr, "%s: %s\n", label, render.Printable(fault.Redact(message)))
}
