package main

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/daemon"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/master"
)

// setupCommand is a command that makes a master's directory.
func setupCommand(name, usage, argsUsage string, args int, action func(context.Context, *cli.Command, master.Setup) error, flags ...cli.Flag) *cli.Command {
	var setup master.Setup
	return &cli.Command{
		Name: name, Usage: usage, ArgsUsage: argsUsage,
		Flags: append(flags,
			&cli.StringFlag{Name: "advertise", Usage: "the `HOST[:PORT]` at which pilots reach this machine (port 8443 unless told)", Destination: &setup.Advertise},
			&cli.StringFlag{Name: "listen", Usage: "listen on `[HOST]:PORT`, where a firewall forwards what is advertised", Destination: &setup.Listen},
			&cli.StringFlag{Name: "data-dir", Usage: "keep the log and the home copies in `DIR` (default: under HOG_HOME)", Destination: &setup.DataDir},
			sizeFlag("home-size", "let the home copies take at most `SIZE` (default: what the disk has)", &setup.HomeSize),
		),
		Action: withArgs(args, args, func(ctx context.Context, c *cli.Command) (err error) {
			if setup.Advertise == "" {
				return usagef("--advertise HOST[:PORT] is needed: the address at which pilots reach this machine")
			}
			_, badAdvertise := master.ParseAdvertise(setup.Advertise)
			_, badListen := master.NearbyAddress(setup.Listen)
			if err := cmp.Or(badAdvertise, badListen); err != nil {
				return usageError{err}
			}
			if setup.Home, err = client.DefaultHome(); err != nil {
				return err
			}
			return action(ctx, c, setup)
		}),
	}
}

func initCommand() *cli.Command {
	return setupCommand("init", "make a cluster with this machine as its head node", "", 0, func(_ context.Context, _ *cli.Command, setup master.Setup) error {
		err := setup.Init(ownerName())
		if err == nil {
			say("made a cluster in %s; start it with `hog master --detach`", setup.Home)
		}
		return err
	})
}

func masterCommand() *cli.Command {
	detach := func() cli.Flag { return boolFlag("detach", "run in the background, and return once it is up") }
	return &cli.Command{
		Name: "master", Usage: "run this machine's master", Flags: []cli.Flag{detach()}, Action: withArgs(0, 0, runMaster),
		Commands: []*cli.Command{
			{Name: "stop", Usage: "stop this machine's master", Action: withArgs(0, 0, stopMaster)},
			setupCommand("join", "run a further master on this machine", "TICKET", 1, func(ctx context.Context, c *cli.Command, setup master.Setup) error {
				if err := setup.Join(ctx, c.Args().First()); err != nil {
					return err
				}
				return runMaster(ctx, c)
			}, detach()),
			{Name: "remove", Usage: "take a master out of the cluster", ArgsUsage: "ID", Action: withArgs(1, 1, func(ctx context.Context, c *cli.Command) error {
				_, err := ask(ctx, api.RemoveMaster, api.NodeID(c.Args().First()))
				return err
			})},
			{Name: "backup", Usage: "copy the cluster's state and home copies to a directory", ArgsUsage: "DIR", Action: withArgs(1, 1, func(ctx context.Context, c *cli.Command) error {
				cluster, err := connect()
				if err != nil {
					return err
				}
				defer sayIfSlow("copying the home copies to " + c.Args().First())()
				return sayCopied(master.Backup(ctx, cluster.leader, c.Args().First()))
			})},
			setupCommand("restore", "make this machine the head node of a cluster from a backup", "DIR", 1, func(ctx context.Context, c *cli.Command, setup master.Setup) error {
				defer sayIfSlow("copying the home copies from " + c.Args().First())()
				return sayCopied(setup.Restore(c.Args().First()))
			}),
		},
	}
}

func sayCopied(summary master.BackupSummary, err error) error {
	if err == nil {
		say("the backup has the cluster's state and %s of data", units.Size(summary.Saved))
	}
	if err == nil && summary.GridOnly > 0 {
		say("%s of grid-only data has no home copy, and is not in it", units.Size(summary.GridOnly))
	}
	if err == nil && len(summary.Incomplete) > 0 {
		return fmt.Errorf("all else has been copied, but these files have blocks that are lost or damaged:\n%s", strings.Join(summary.Incomplete, "\n"))
	}
	return err
}

func runMaster(ctx context.Context, c *cli.Command) error {
	cluster, err := connect()
	if err != nil {
		return err
	}
	if !c.Bool("detach") {
		signal.Ignore(syscall.SIGPIPE) // a log that nobody reads any more is no reason to stop
		return master.Run(ctx, cluster.home, newLogger(), daemon.Notifier())
	}
	log := filepath.Join(cluster.home, "master.log")
	defer sayIfSlow("waiting for the master to start; its log is " + log)()
	d, err := daemon.Start(cluster.home, log, "master")
	if err == nil {
		err = d.Ready(ctx)
	}
	if err != nil {
		return fmt.Errorf("the master: %w", err)
	}
	say("the master is running as process %d; its log is %s", d.PID, log)
	return nil
}

func stopMaster(ctx context.Context, _ *cli.Command) error {
	cluster, err := connect()
	if err != nil {
		return err
	}
	dir := master.DataDir(cluster.home, cluster.profile)
	if pid, err := daemon.Owner(dir); err == nil && pid == 0 {
		say("no master is running in %s", dir)
	}
	defer sayIfSlow("waiting for the master to stop")()
	return daemon.Stop(ctx, dir)
}
