package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/units"
)

func statusCommand() *cli.Command {
	return &cli.Command{Name: "status", Usage: "list the masters and the pilots", Flags: []cli.Flag{jsonFlag()}, Action: withArgs(0, 0, showStatus)}
}

func showStatus(ctx context.Context, c *cli.Command) error {
	status, err := ask(ctx, api.GetStatus, api.None{})
	if err != nil {
		return err
	}
	return show(c, status, func(table *tabwriter.Writer) {
		fmt.Fprintln(table, "NODE\tSITE\tSTATE\tADDRESS\tTASKS\tSTORED\tDISK")
		for _, m := range status.Masters {
			state := string(m.State)
			if m.Leader {
				state = "leader"
			}
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t-\t%s\t%s\n", m.ID, api.HomeSite, state, m.Addr, units.Size(m.Stored), units.Size(m.Disk))
		}
		live, sites := 0, map[string]bool{}
		for _, p := range status.Pilots {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d/%d\t%s\t%s\n", p.ID, p.Site, p.State, p.Addr, p.Running, p.Slots, units.Size(p.Stored), units.Size(p.Disk))
			if p.State == api.Live {
				live, sites[p.Site] = live+1, true
			}
		}
		fmt.Fprintf(table, "\nlive pilots: %d, sites: %d, running jobs: %d\n", live, len(sites), status.Jobs)
		t := status.Traffic
		fmt.Fprintf(table, "read on the node: %s, within a site: %s, across the wide area: %s, relayed: %s\n",
			units.Size(t.Node), units.Size(t.Site), units.Size(t.WideArea), units.Size(t.Relayed))
	})
}
