package main

import (
	"context"
	"fmt"
	"text/tabwriter"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/bench"
	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/internal/workload"
)

const maxSpeedup = 10_000

func benchCommand() *cli.Command {
	f := bench.Facebook{Jobs: workload.JobCount, Storage: api.Storage{BlockSize: 64 << 20}}
	return &cli.Command{Name: "bench", Usage: "measure the cluster", Commands: []*cli.Command{{
		Name: "facebook", Usage: "run the paper's 88 jobs, and report their response times",
		Description: "It writes 200 blocks under /tmp, and removes them and its jobs at the end. Times are reported before scaling.",
		Flags: []cli.Flag{
			&cli.Uint64Flag{Name: "seed", Usage: "draw the jobs' order and arrivals from `N`", Value: 1, Destination: &f.Seed},
			&cli.Float64Flag{Name: "speedup", Usage: "run the clock `N` times as fast", Value: 1, Destination: &f.Speedup},
			&cli.DurationFlag{Name: "task-time", Usage: "have each task last `TIME`, before scaling", DefaultText: "as long as its work", Destination: &f.TaskTime},
			sizeFlag("block-size", "give each map `SIZE` of input (default: 64MiB)", &f.Storage.BlockSize),
			countFlag("jobs", "run only the first `N` jobs", 1, workload.JobCount, &f.Jobs),
			boolFlag("grid-only", "keep no copy of the input and the outputs on the head node"),
			jsonFlag(),
		},
		Action: withArgs(0, 0, func(ctx context.Context, c *cli.Command) error { return benchFacebook(ctx, c, f) }),
	}}}
}

func benchFacebook(ctx context.Context, c *cli.Command, f bench.Facebook) error {
	switch inRange, err := f.Speedup >= 1 && f.Speedup <= maxSpeedup, api.CheckBlockSize(f.Storage.BlockSize); {
	case err != nil:
		return usageError{err}
	case !inRange:
		return usagef("--speedup takes a number from 1 to %d", maxSpeedup)
	case f.TaskTime < 0:
		return usagef("--task-time cannot be negative")
	}
	cluster, err := connect()
	if err != nil {
		return err
	}
	f.Submitter, f.Storage.GridOnly = submit.Submitter{Leader: cluster.leader, Paths: cluster.paths()}, c.Bool("grid-only")
	f.Say, f.Waiting = func(news string) { say("%s", news) }, sayWaiting()
	report, err := f.Run(ctx)
	if err == nil {
		err = show(c, report, func(table *tabwriter.Writer) { writeBenchReport(table, report) })
	}
	if err == nil && len(report.Failures) > 0 {
		return fmt.Errorf("%d of the jobs failed; the first was %s", len(report.Failures), report.Failures[0])
	}
	return err
}

func writeBenchReport(table *tabwriter.Writer, r workload.Report) {
	fmt.Fprintln(table, "JOBS\tMAPS\tREDUCES\tMEAN RESPONSE")
	for _, bin := range r.Bins {
		fmt.Fprintf(table, "%d\t%d\t%d\t%.1f s\n", bin.Jobs, bin.Maps, bin.Reduces, bin.Mean)
	}
	l := r.Locality
	fmt.Fprintf(table, "\nresponse time\t%.1f s, with the clock at %g times\n", r.Response, r.Speedup)
	fmt.Fprintf(table, "maps\t%.1f%% on their block's node, %.1f%% at its site, %.1f%% elsewhere\n", l.Percent(l.Node), l.Percent(l.Site), l.Percent(l.Elsewhere))
	fmt.Fprintf(table, "wide area\t%s, of which tasks read %s\n", units.Size(r.WideArea), units.Size(r.TaskWideArea))
	fmt.Fprintf(table, "pilot curve\t%.0f pilot-seconds, or %.1f pilots on average\n", r.Area, r.Area/r.Response)
	fmt.Fprintf(table, "lost\t%d attempts and %d map outputs\n", r.LostAttempts, r.RedoneMaps)
}
