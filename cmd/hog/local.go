package main

import (
	"context"
	"strconv"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/local"
	"github.com/hog-grid/hog/internal/client"
)

func localCommand() *cli.Command {
	var shape local.Shape
	var pilots int
	return &cli.Command{Name: "local", Usage: "run a cluster on this machine", Commands: []*cli.Command{
		{
			Name: "up", Usage: "start the cluster, and wait until all of it is live",
			Flags: []cli.Flag{
				countFlag("sites", "spread the pilots over `N` sites (default: 2)", 1, local.MaxPilots, &shape.Sites),
				countFlag("pilots", "run `N` one-slot pilots in all (default: 2 a site)", 0, local.MaxPilots, &pilots),
				countFlag("masters", "run `N` masters (default: 1)", 1, 5, &shape.Masters),
				sizeFlag("memory", "give each pilot `SIZE` of memory (default: 2GiB)", &shape.Memory),
				sizeFlag("disk", "give each pilot `SIZE` of disk (default: what is free)", &shape.Disk),
			},
			Action: onLocal(0, func(ctx context.Context, c *cli.Command, cluster local.Cluster) error {
				if c.IsSet("pilots") {
					shape.Pilots = &pilots
				}
				return sayShape(cluster.Up(ctx, shape))
			}),
		},
		{Name: "add", Usage: "start more pilots", ArgsUsage: "N", Action: onLocal(1, func(ctx context.Context, c *cli.Command, cluster local.Cluster) error {
			count, err := strconv.Atoi(c.Args().First())
			if err != nil || count < 1 {
				return usagef("%q is not a number of pilots", c.Args().First())
			}
			return sayShape(cluster.Add(ctx, count))
		})},
		{Name: "down", Usage: "stop the cluster, and keep its data", Action: onLocal(0, func(ctx context.Context, c *cli.Command, cluster local.Cluster) error {
			return cluster.Down(ctx)
		})},
		{Name: "destroy", Usage: "stop the cluster, and remove its data", Action: onLocal(0, func(ctx context.Context, c *cli.Command, cluster local.Cluster) error {
			return cluster.Destroy(ctx)
		})},
	}}
}

func onLocal(args int, action func(context.Context, *cli.Command, local.Cluster) error) cli.ActionFunc {
	return withArgs(args, args, func(ctx context.Context, c *cli.Command) error {
		home, err := client.DefaultHome()
		if err != nil {
			return err
		}
		defer sayIfSlow("waiting for the local cluster's processes; their logs are under " + home)()
		return action(ctx, c, local.Cluster{Home: home, Owner: ownerName()})
	})
}

func sayShape(shape local.Shape, err error) error {
	if err == nil {
		say("the local cluster is up; masters: %d, pilots: %d, sites: %d", shape.Masters, *shape.Pilots, min(shape.Sites, *shape.Pilots))
	}
	return err
}
