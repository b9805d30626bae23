package main

import (
	"context"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/daemon"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/pilot"
	"github.com/hog-grid/hog/sitemap"
)

func pilotCommand() *cli.Command {
	var options pilot.Options
	return &cli.Command{
		Name: "pilot", Usage: "lend this machine, or this batch slot, to a cluster",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "ticket", Usage: "the `FILE` that 'hog ticket' wrote"},
			&cli.StringFlag{Name: "site", Usage: "the site's `NAME` (default: found out)", Destination: &options.Site},
			&cli.StringFlag{Name: "dir", Usage: "work under `DIR` (default: the slot's, or TMPDIR)", Destination: &options.Dir},
			countFlag("slots", "run `N` tasks at once (default: one a core)", 1, maxCores, &options.Slots),
			sizeFlag("memory", "use at most `SIZE` of memory (default: the slot's, or half the machine's)", &options.Memory),
			sizeFlag("disk", "use at most `SIZE` of disk (default: the slot's, or what is free)", &options.Disk),
			portRangeFlag(&options.Ports),
			&cli.DurationFlag{Name: "patience", Usage: "exit after `TIME` without a master", DefaultText: "15m", Destination: &options.Patience},
			&cli.BoolFlag{Name: "keep-blocks", Usage: "leave the blocks in --dir for the next pilot", HideDefault: true, Destination: &options.KeepBlocks},
		},
		Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error {
			switch err := sitemap.CheckName(options.Site); {
			case c.String("ticket") == "":
				return usagef("--ticket FILE is needed; `hog ticket FILE` on the head node writes one")
			case options.Site != "" && err != nil:
				return usageError{err}
			case options.KeepBlocks && options.Dir == "":
				return usagef("--keep-blocks needs --dir")
			case options.Patience < 0:
				return usagef("--patience cannot be negative")
			}
			return pilot.Run(ctx, c.String("ticket"), options, newLogger(), daemon.Notifier())
		}),
		Commands: []*cli.Command{{
			Name: "stop", Usage: "have pilots hand over their work and exit, not to be queued again", ArgsUsage: "ID...",
			Action: withArgs(1, -1, func(ctx context.Context, c *cli.Command) error {
				for _, id := range c.Args().Slice() {
					if _, err := ask(ctx, api.StopPilot, api.NodeID(id)); err != nil {
						return err
					}
				}
				return nil
			}),
		}},
	}
}
