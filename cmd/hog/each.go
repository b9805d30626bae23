package main

import (
	"context"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/mr/each"
)

const eachUsage = "INPUT... OUTPUT -- COMMAND {in} {out}"

func eachCommand() *cli.Command {
	l := launch{journaled: true}
	return &cli.Command{
		Name: each.Name, Usage: "run a command once for each file", ArgsUsage: eachUsage,
		Description: "{in} becomes the path of a copy of the file. What the command writes at {out}, with any suffix, lands in OUTPUT\n" +
			"under the input's name. Without {in} the file is its standard input; without {out} its standard output is kept.",
		Flags: slices.Concat(shippingFlags(), l.flags()),
		Action: func(ctx context.Context, c *cli.Command) error {
			// The parser has dropped the dashes, but all that follows them is still at the end.
			args, dashes := c.Args().Slice(), slices.Index(os.Args, "--")
			paths := len(args) - (len(os.Args) - dashes - 1)
			if dashes < 0 || paths < 2 || paths == len(args) {
				return usagef("usage: hog each [flags] %s", eachUsage)
			}
			return l.run(ctx, c, writeCounters, func(s *submit.Submitter, r *submit.Request) error {
				r.Output = args[paths-1]
				return s.Each(ctx, args[:paths-1], shippedFiles(c), args[paths:], r)
			})
		},
	}
}
