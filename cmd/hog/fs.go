package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/fs/shell"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
)

func fsCommand() *cli.Command {
	return &cli.Command{
		Name: "fs", Usage: "work with files, as `hadoop fs` does", ArgsUsage: "-COMMAND ARGS...", Description: shell.Usage(),
		SkipFlagParsing: true, Action: runShell,
	}
}

func runShell(ctx context.Context, c *cli.Command) error {
	var copying transfer
	sh := shell.Shell{
		Paths: pathsAlone(volume.Cluster), Stdin: os.Stdin, Stdout: os.Stdout,
		Progress: copying.show, Complain: func(message string) { say("%s", message) },
	}
	if cluster, err := connect(); err == nil {
		sh.Paths = cluster.paths()
	} else if !errors.Is(err, client.ErrNoCluster) {
		return err
	}
	err := copying.conclude(sh.Run(ctx, c.Args().Slice()))
	if word, known := c.Args().First(), shellCommands(); errors.As(err, new(shell.UsageError)) && !slices.Contains(known, word) {
		err = fmt.Errorf("%w%s", err, didYouMean(word, known))
	}
	return err
}

func fsckCommand() *cli.Command {
	return &cli.Command{
		Name: "fsck", Usage: "count the replicas of every block; exit 1 if a block has none", ArgsUsage: "[PATH]",
		Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 1, checkFiles),
	}
}

func checkFiles(ctx context.Context, c *cli.Command) error {
	cluster, err := connect()
	if err != nil {
		return err
	}
	root, err := cluster.paths().Resolve(cmp.Or(c.Args().First(), "/"))
	if err != nil {
		return err
	}
	if root.Place != volume.Cluster {
		return usagef("%s is not on the cluster", root.Shown)
	}
	check := api.CheckBriefly
	if c.Bool("json") {
		check = api.Check
	}
	health, err := cluster.leader.Call(ctx, check, api.PathRequest{Path: root.Name})
	if err != nil {
		return err
	}
	err = show(c, health, func(table *tabwriter.Writer) {
		for _, b := range health.Blocks {
			if len(b.Replicas) == 0 {
				fmt.Fprintf(table, "missing: block %d of %s\n", b.Index, b.Path)
			}
		}
		fmt.Fprintf(table, "files\t%d\nsize\t%s\nblocks\t%d\nunder-replicated\t%d\nmissing\t%d\n",
			health.Files, units.Size(health.Bytes), health.BlockCount, health.UnderReplicated, health.Missing)
	})
	if err == nil && health.Missing > 0 {
		return fmt.Errorf("%d of %d blocks cannot be read", health.Missing, health.BlockCount)
	}
	return err
}

func balanceCommand() *cli.Command {
	return &cli.Command{Name: "balance", Usage: "even out the pilots' use of their disks", Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error {
		_, err := ask(ctx, api.Balance, api.None{})
		return err
	})}
}
