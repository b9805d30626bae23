package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/mr/streaming"
)

// exitLaunch is Hadoop Streaming's status for a job that its input or its output keeps from starting.
const exitLaunch = 5

// A hadoopError is one that has Hadoop's exit status, and not hog's.
type hadoopError struct {
	error
	code int
}

func streamingCommand() *cli.Command {
	return &cli.Command{
		Name: "streaming", Usage: "run a Hadoop Streaming job", ArgsUsage: "OPTIONS...", Description: streaming.Usage, SkipFlagParsing: true,
		Action: func(ctx context.Context, c *cli.Command) error {
			switch err := runStreaming(ctx, c); {
			case err == nil, errors.Is(err, context.Canceled):
				return err
			case errors.As(err, new(submit.PathError)), errors.Is(err, api.Exists), errors.Is(err, api.Reserved):
				return hadoopError{err, exitLaunch}
			default:
				return hadoopError{err, exitFailure}
			}
		},
	}
}

func runStreaming(ctx context.Context, c *cli.Command) error {
	job, err := streaming.Parse(c.Args().Slice())
	if err != nil {
		return err
	}
	if job.Help {
		_, err := fmt.Printf("usage: hog streaming OPTIONS...\n%s\n", streaming.Usage)
		return err
	}
	for _, warning := range job.Warnings {
		say("hog: %s", warning)
	}
	// The hog.* properties are read as the flags that they stand for.
	var l launch
	settings := &cli.Command{
		Flags: append(l.flags(), recordLinesFlag(&l)), HideHelp: true, DisableSliceFlagSeparator: true,
		ExitErrHandler: func(context.Context, *cli.Command, error) {},
		OnUsageError: func(_ context.Context, _ *cli.Command, err error, _ bool) error {
			return fmt.Errorf("-D hog.NAME=VALUE: %w", err)
		},
		Action: func(ctx context.Context, c *cli.Command) error {
			return l.run(ctx, c, writeHadoopCounters, func(s *submit.Submitter, r *submit.Request) error { return s.Streaming(ctx, job, r) })
		},
	}
	return settings.Run(ctx, append([]string{"hog"}, job.Flags...))
}

// hadoopCounters has the engine's counters that scripts know under Hadoop's names.
var hadoopCounters = map[string]string{
	"hog.input.records": "Map input records", "hog.map.output.records": "Map output records",
	"hog.shuffle.records": "Reduce input records", "hog.reduce.keys": "Reduce input groups", "hog.output.records": "Reduce output records",
}

func writeHadoopCounters(w io.Writer, counters api.Counters) {
	groups := map[string][]string{}
	for counter, n := range counters {
		group, name, isUsers := strings.Cut(counter, ",")
		if known := hadoopCounters[counter]; known != "" {
			group, name = "Map-Reduce Framework", known
		} else if !isUsers {
			group, name, _ = strings.Cut(counter, ".")
		}
		groups[group] = append(groups[group], fmt.Sprintf("\t\t%s=%d\n", name, n))
	}
	fmt.Fprintf(w, "Counters: %d\n", len(counters))
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		slices.Sort(groups[group])
		fmt.Fprintf(w, "\t%s\n%s", group, strings.Join(groups[group], ""))
	}
}
