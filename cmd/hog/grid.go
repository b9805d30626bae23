package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/condor"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

func gridCommand() *cli.Command {
	var count int
	var target api.GridTarget
	return &cli.Command{Name: "grid", Usage: "run pilots under HTCondor or Slurm, or over ssh", Commands: []*cli.Command{{
		Name: "scale", Usage: "hold the pool at N pilots, or at what the work needs; other flags last until they are given again", ArgsUsage: "[N]",
		Flags: append([]cli.Flag{
			countFlag("min", "follow the work, with at least `N` pilots (default: 0)", 0, api.MaxPilots, &target.Min),
			countFlag("max", "follow the work, with at most `N` pilots", 0, api.MaxPilots, &target.Max),
			&cli.DurationFlag{Name: "linger", Usage: "give slots back `TIME` after their work has gone", DefaultText: "2m", Destination: &target.Linger},
			viaFlag(),
			&cli.StringFlag{Name: "hosts", Usage: "start a pilot over ssh for each line of `FILE` on the head node, which may change"},
			&cli.StringFlag{Name: "dir", Usage: "keep the pilots' files under `DIR` on the access point or the hosts (default: ~/.hog-pilots)"},
		}, pilotSpecFlags()...),
		Action: withArgs(0, 1, func(ctx context.Context, c *cli.Command) error { return scaleGrid(ctx, c, target) }),
	}, {
		Name: "status", Usage: "count each site's pilots, and say why jobs are held or do not join",
		Flags: []cli.Flag{batchFlag(), viaFlag(), jsonFlag()}, Action: withArgs(0, 0, showGrid),
	}, {
		Name: "stop", Usage: "bring grid-only data home, drain every pilot, and empty the queue",
		Flags: []cli.Flag{batchFlag(), viaFlag()}, Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error {
			_, err := ask(ctx, api.StopGrid, accessPoint(c))
			return err
		}),
	}, {
		Name: "submit-file", Usage: "write DIR/hog.sub for condor_submit, or DIR/hog.sbatch, with all that it needs beside it", ArgsUsage: "DIR",
		Flags: append([]cli.Flag{countFlag("pilots", "queue `N` pilots", 1, api.MaxPilots, &count)}, pilotSpecFlags()...),
		Action: withArgs(1, 1, func(ctx context.Context, c *cli.Command) error {
			return writeSubmitDir(ctx, c, count, c.Args().First())
		}),
	}}}
}

func scaleGrid(ctx context.Context, c *cli.Command, target api.GridTarget) (err error) {
	switch follows := c.IsSet("min") || c.IsSet("max") || c.IsSet("linger"); {
	case c.Args().Present() && !follows:
		if target.Max, err = strconv.Atoi(c.Args().First()); err != nil || target.Max < 0 || target.Max > api.MaxPilots {
			return usagef("N is a number of pilots from 0 to %d", api.MaxPilots)
		}
		target.Min = target.Max
	case !follows && c.IsSet("hosts"):
		target.Min, target.Max = api.MaxPilots, api.MaxPilots
	case c.Args().Present() || !c.IsSet("max"):
		return usagef("give either a number of pilots, or --max with or without --min")
	case target.Min > target.Max || target.Linger < 0:
		return usagef("--min cannot be above --max, nor --linger below zero")
	}
	old, err := ask(ctx, api.GetGridTarget, api.None{})
	if err != nil {
		return err
	}
	if target.Pilots, err = readPilotSpec(c, old.Pilots); err != nil {
		return err
	}
	if _, err = ask(ctx, api.ScaleGrid, target); err == nil {
		say("the master is holding the pool at %s; `hog grid status` shows how that goes", describeTarget(target))
	}
	return err
}

func describeTarget(target api.GridTarget) string {
	switch {
	case target.Min == api.MaxPilots && target.Pilots.System == api.SSH:
		return "a pilot for each line of " + target.Pilots.HostsFile
	case target.Min < target.Max:
		return fmt.Sprintf("%d to %d pilots, as the work needs", target.Min, target.Max)
	}
	return plural(int64(target.Max), "pilot")
}

func showGrid(ctx context.Context, c *cli.Command) error {
	status, err := ask(ctx, api.GetGrid, accessPoint(c))
	if err != nil {
		return err
	}
	var blind error
	if status.Blind {
		blind = errors.New(status.Trouble[0])
	}
	return cmp.Or(show(c, status, func(table *tabwriter.Writer) {
		fmt.Fprintln(table, "SITE\tIDLE\tRUNNING\tJOINED\tDRAINING\tHELD")
		for _, s := range status.Sites {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%d\n", cmp.Or(s.Name, "-"), s.Idle, s.Running, s.Joined, s.Draining, s.Held)
		}
		if len(status.Problems) > 0 {
			fmt.Fprintln(table, "\nJOBS\tSITE\tSTATE\tWHY")
			writeProblems(table, status.Problems)
		}
		switch target := status.Target; {
		case target == nil:
			fmt.Fprintln(table, "\ntarget: none; `hog grid scale N` sets one")
		case target.Min < target.Max:
			fmt.Fprintf(table, "\ntarget: %s (%d now), under %s\n", describeTarget(*target), status.Wanted, status.System)
		default:
			fmt.Fprintf(table, "\ntarget: %s, under %s\n", describeTarget(*target), status.System)
		}
		for i, trouble := range status.Trouble {
			if i > 0 || blind == nil {
				fmt.Fprintln(table, trouble)
			}
		}
	}), blind)
}

// writeProblems puts the jobs that are alike on one line.
func writeProblems(table *tabwriter.Writer, problems []api.GridProblem) {
	const named = 4
	var kinds []api.GridProblem
	jobs := map[api.GridProblem][]string{}
	for _, kind := range problems {
		job := kind.Job
		if kind.Job = ""; jobs[kind] == nil {
			kinds = append(kinds, kind)
		}
		jobs[kind] = append(jobs[kind], job)
	}
	for _, kind := range kinds {
		names := jobs[kind]
		if len(names) > named {
			names = append(names[:named], fmt.Sprintf("and %d more", len(names)-named))
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", strings.Join(names, " "), cmp.Or(kind.Site, "-"), kind.State, kind.Reason)
	}
}

func writeSubmitDir(ctx context.Context, c *cli.Command, count int, dir string) error {
	if accessPoint(c).System == api.SSH {
		return usagef("there is no submit file for ssh; `hog grid scale --hosts FILE` starts pilots that way")
	}
	spec, err := readPilotSpec(c, api.PilotSpec{})
	if err != nil {
		return err
	}
	if count == 0 {
		return usagef("--pilots takes a number from 1 to %d", api.MaxPilots)
	}
	pilots := batch.Pilots{PilotSpec: spec}
	kit, err := pilots.NewKit()
	if err != nil {
		return err
	}
	ticket, err := newTicket(ctx, api.TicketRequest{Role: api.Pilot})
	if err != nil {
		return err
	}
	pilots.Cluster = batch.ClusterName(ticket.CA)
	script, err := batchScript(pilots, count)
	if err != nil {
		return err
	}
	if err := kit.WriteDir(dir, script); err != nil {
		return err
	}
	if err := ticket.Save(filepath.Join(dir, batch.TicketFile)); err != nil {
		return err
	}
	_, err = fmt.Println(filepath.Join(dir, script.Name))
	return err
}

func batchScript(pilots batch.Pilots, count int) (batch.File, error) {
	if pilots.System == api.Condor {
		return condor.Script(pilots, count)
	}
	return pilots.SlurmScript(count)
}
