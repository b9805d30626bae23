package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/mr/format"
	"github.com/hog-grid/hog/mr/jobs"
)

// formatFlags has the parameter that each flag about formats is short for.
var formatFlags = map[string]string{"input-format": format.InputParam, "output-format": format.OutputParam, "compress": format.CodecParam}

func runCommand() *cli.Command {
	var l launch
	command := &cli.Command{
		Name: "run", Usage: "run a job", ArgsUsage: "JOB INPUT... OUTPUT",
		Description: "JOB is a program that calls mr.Main, the directory of its source, or a built-in:",
		Flags: append([]cli.Flag{
			countFlag("reduces", "make `N` parts (default: by the input and the pool)", 1, api.MaxTasks, &l.spec.Reduces),
			countFlag("maps", "run `N` maps, in a job that has no input", 1, api.MaxTasks, &l.spec.Maps),
			sizeFlag("split-size", "give each map at most `SIZE` of input (default: a block)", &l.spec.SplitSize),
			&cli.StringSliceFlag{Name: "D", Usage: "set the job's parameter `NAME=VALUE`"},
			&cli.StringFlag{Name: "input-format", Usage: "read SequenceFiles in place of text, if `FORMAT` is sequence"},
			&cli.StringFlag{Name: "output-format", Usage: "write SequenceFiles, if `FORMAT` is sequence"},
			&cli.StringFlag{Name: "compress", Usage: "compress the output with `CODEC`: gzip, deflate, zstd, snappy or lz4"},
			recordLinesFlag(&l),
		}, slices.Concat(shippingFlags(), l.flags())...),
		Action: withArgs(2, -1, func(ctx context.Context, c *cli.Command) error { return runJob(ctx, c, &l) }),
	}
	for _, builtin := range jobs.All() {
		command.Description += fmt.Sprintf("\n  %-13s %s", builtin.Job.Name, builtin.About)
		for _, param := range builtin.Params {
			command.Flags = append(command.Flags, &cli.StringFlag{Name: param, Usage: "a `VALUE` for " + builtin.Job.Name})
		}
	}
	return command
}

// jobParams returns the -D settings, and the built-ins' flags, which are short for them.
func jobParams(c *cli.Command) (map[string]string, error) {
	params := map[string]string{}
	for _, setting := range c.StringSlice("D") {
		name, value, ok := strings.Cut(setting, "=")
		if !ok || name == "" {
			return nil, usagef("-D takes NAME=VALUE, not %q", setting)
		}
		params[name] = value
	}
	for _, builtin := range jobs.All() {
		for _, name := range builtin.Params {
			if c.IsSet(name) {
				params[name] = c.String(name)
			}
		}
	}
	for flag, name := range formatFlags {
		if c.IsSet(flag) {
			params[name] = c.String(flag)
		}
	}
	return params, nil
}

func runJob(ctx context.Context, c *cli.Command, l *launch) (err error) {
	args := c.Args().Slice()
	inputs := args[1 : len(args)-1]
	if l.spec.Params, err = jobParams(c); err != nil {
		return err
	}
	over := sayIfSlow("building " + args[0])
	program, err := submit.Prepare(ctx, args[0], l.spec.Params)
	over()
	if errors.Is(err, submit.ErrNoSuchJob) {
		return fmt.Errorf("%w%s", err, didYouMean(args[0], jobs.Names()))
	}
	if err != nil {
		return err
	}
	defer program.Close()
	switch noInput := program.Stages[0].NoInput; {
	case noInput && len(inputs) > 0:
		return usagef("%s takes no INPUT, only an OUTPUT", args[0])
	case !noInput && len(inputs) == 0:
		return usagef("usage: hog run [flags] %s INPUT... OUTPUT", args[0])
	}
	l.spec.Maps = cmp.Or(l.spec.Maps, program.Maps)
	return l.run(ctx, c, writeCounters, func(s *submit.Submitter, r *submit.Request) error {
		r.Program, r.Output = program, args[len(args)-1]
		return s.Job(ctx, inputs, shippedFiles(c), r)
	})
}
