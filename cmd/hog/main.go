// Command hog is a MapReduce cluster and a replicated file system on borrowed grid slots.
//
// This package turns flags into calls, and results and errors into words and exit codes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/fs/shell"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
	"github.com/hog-grid/hog/internal/ipc"
	"github.com/hog-grid/hog/mr"
	"github.com/hog-grid/hog/pilot"
)

const (
	exitFailure     = 1
	exitUsage       = 2
	exitHadoopUsage = 255
)

func main() {
	if len(os.Args) == 3 && os.Args[1] == ipc.BuiltinCommand { // a pilot has started this process to run tasks
		mr.MainFunc(submit.BuiltinPlan(os.Args[2]))
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	err := runApp(ctx, newApp(), os.Args)
	stderr.Clear()
	os.Exit(report(err))
}

func runApp(ctx context.Context, app *cli.Command, argv []string) error {
	args, err := hogArgs(argv)
	if err == nil {
		args, err = flagsFirst(app.Commands, args)
	}
	if err != nil {
		return err
	}
	return app.Run(ctx, append([]string{app.Name}, args...))
}

func newApp() *cli.Command {
	app := &cli.Command{
		Name:  "hog",
		Usage: "MapReduce and a replicated file system on borrowed grid slots",
		Commands: slices.Concat(
			inCategory("Jobs", runCommand(), eachCommand(), streamingCommand(), jobCommand()),
			inCategory("Files", fsCommand(), fsckCommand(), balanceCommand()),
			inCategory("Watching", statusCommand(), doctorCommand(), webCommand()),
			inCategory("A cluster",
				localCommand(), initCommand(), masterCommand(), gridCommand(), pilotCommand(), configCommand(), ticketCommand(), loginCommand()),
			inCategory("Other", append(completionCommands(), hadoopCommand(), benchCommand(), versionCommand(), helpCommand())...),
		),
		OnUsageError:   onUsageError,
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
	}
	for command := range allCommands([]*cli.Command{app}) {
		command.HideHelp, command.DisableSliceFlagSeparator = true, true
		if command.Action == nil {
			command.Action = chooseCommand
		}
		if len(command.Commands) > 0 {
			keepLocal(command.Flags)
		}
	}
	return app
}

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report says what went wrong, and returns the exit code.
func report(err error) int {
	code := exitFailure
	var hadoop hadoopError
	switch {
	case err == nil:
		return 0
	case errors.Is(err, shell.ErrSomeFailed):
		return exitFailure
	case errors.As(err, &hadoop):
		code = hadoop.code
	case errors.Is(err, pilot.ErrDismissed):
		code = batch.ExitDismissed
	case errors.As(err, new(usageError)), errors.As(err, new(submit.UsageError)):
		code = exitUsage
	case errors.As(err, new(shell.UsageError)):
		code = exitHadoopUsage
	case errors.Is(err, context.Canceled):
		err = errors.New("interrupted")
	case errors.Is(err, api.Unavailable):
		// On the same line, since a pilot's last line is what `hog grid status` gives as its reason.
		err = fmt.Errorf("%w; `hog doctor` looks for the cause", err)
	}
	say("hog: %v", err)
	return code
}
