// Package shell is `hog fs`, which takes the arguments of `hadoop fs` and answers as it does.
// It is not promised to Go users.
package shell

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/fs/volume"
)

// A UsageError is a command line that makes no sense.
type UsageError struct{ error }

// ErrSomeFailed means that some paths failed, each of which has been passed to [Shell.Complain].
var ErrSomeFailed = errors.New("some paths failed")

// A Shell runs file system commands.
type Shell struct {
	// Progress watches each transfer whose bytes do not go to Stdout.
	Progress volume.Progress
	Paths    volume.Resolver
	Stdin    io.Reader
	Stdout   io.Writer
	// Complain is given a message for each path that fails, after which the others are still processed.
	// It is also given questions, whose answers come from Stdin.
	Complain func(message string)
}

// A run is one command under way.
type run struct {
	Shell
	ctx    context.Context
	name   string
	out    *bufio.Writer
	failed bool
	fatal  error // makes it pointless to go on to the next path

	// These come from the generic options.
	storage    hogfs.Storage
	trash      bool
	safeToLose int64 // files, which -rm -safely removes without asking
}

// Run runs the command in args.
func (s *Shell) Run(ctx context.Context, args []string) error {
	r := &run{Shell: *s, ctx: ctx, safeToLose: 100, out: bufio.NewWriterSize(s.Stdout, 64<<10)}
	r.Paths.Remote = cmp.Or(r.Paths.Remote, volume.NewRemote(nil))
	if err := r.start(args); err != nil {
		return UsageError{err}
	}
	r.flush()
	if r.fatal == nil && r.failed {
		return ErrSomeFailed
	}
	return r.fatal
}

// start returns only errors of usage.
func (r *run) start(args []string) error {
	args, err := r.takeGeneric(args)
	switch {
	case err != nil:
		return err
	case len(args) == 0:
		return errors.New("usage:\n" + Usage())
	case slices.Contains([]string{"-h", "-help", "--help", "-usage"}, args[0]):
		return r.help(args[1:])
	case oldNames[args[0]] != nil:
		args = slices.Concat(oldNames[args[0]], args[1:])
	case args[0] == "-cp":
		args = plainPreserve(args)
	}
	c, err := findCommand(args[0])
	if err != nil {
		return err
	}
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	do := c.define(flags)
	operands, err := c.operands(flags, args[1:])
	if err == nil {
		r.name = c.name
		err = do(r, operands)
	}
	if err != nil {
		return fmt.Errorf("-%s: %w\nusage: %v", c.name, err, c)
	}
	return nil
}

func (r *run) help(names []string) error {
	if len(names) == 0 {
		fmt.Fprintln(r.out, Usage())
	}
	for _, name := range names {
		c, err := findCommand("-" + strings.TrimPrefix(name, "-"))
		if err != nil {
			return err
		}
		fmt.Fprintln(r.out, c)
	}
	return nil
}

func (r *run) flush() {
	if err := r.out.Flush(); err != nil {
		r.fatal = cmp.Or(r.fatal, fmt.Errorf("standard output: %w", err))
	}
}

func (r *run) printJSON[Row any](rows []Row) {
	if r.fatal == nil {
		r.check("standard output", json.NewEncoder(r.out).Encode(rows))
	}
}
