// Command bench measures hog: beside its peers, on awkward data, in the paper's experiment, and at scale.
//
//	go run ./e2e/bench [flags] [NAME...]
//
// A name is that of a section or of one of its rows; -h lists them. Every output is verified, and the results are
// Markdown. docs/performance.md has the method, and what must be installed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// options are the flags.
type options struct {
	bytes, smallFiles, tasks, runs int

	seed    uint64
	speedup float64
	jobs    int
	pilots  int
	pools   []int
	hold    time.Duration
	plot    string

	phantoms, blocks, maps, reduces int
	phantomTask                     time.Duration
}

// A section is a table. measure gets the names of the rows that were asked for.
type section struct {
	name    string
	rows    []string
	measure func(b *bench, rows []string) error
}

var sections = []section{
	{"peers", comparisonNames(), (*bench).comparePeers},
	{"shapes", shapeNames(), (*bench).measureShapes},
	{"facebook", []string{"crowd", "stable", "churn", "sweep"}, (*bench).experiment},
	{"scale", []string{"simulated"}, (*bench).simulateScale},
}

func parseFlags() (o options, parent string) {
	flag.StringVar(&parent, "dir", "", "where the data goes (default: TMPDIR)")
	flag.IntVar(&o.bytes, "bytes", 1_000_000_000, "peers, shapes: size of each input; shapes also run at a tenth of it")
	flag.IntVar(&o.smallFiles, "files", 10_000, "peers: number of small files")
	flag.IntVar(&o.tasks, "tasks", 20_000, "peers: number of empty Go tasks; there are a tenth as many shell tasks")
	flag.IntVar(&o.runs, "runs", 3, "peers: timed runs of each command, after one to warm up")

	flag.Uint64Var(&o.seed, "seed", 1, "facebook, scale: the seed")
	flag.Float64Var(&o.speedup, "speedup", 20, "facebook: how fast the clock runs with up to 100 pilots; with more it is half that")
	flag.IntVar(&o.jobs, "jobs", 88, "facebook: run only the first so many jobs")
	flag.IntVar(&o.pilots, "pilots", 55, "facebook: size of the stable pool and of the one under churn")
	o.pools = []int{40, 55, 100, 200, 1101}
	flag.Func("pools", "facebook: the sweep's sizes, of which the largest is the crowd (default 40,55,100,200,1101)", func(list string) error {
		o.pools = nil
		for text := range strings.SplitSeq(list, ",") {
			size, err := strconv.ParseUint(text, 10, 16)
			if err != nil || size == 0 {
				return fmt.Errorf("%q is not a number of pilots", text)
			}
			o.pools = append(o.pools, int(size))
		}
		slices.Sort(o.pools)
		return nil
	})
	flag.DurationVar(&o.hold, "hold", 15*time.Minute, "facebook: how long the crowd must stay live; its clock is slowed to fill that time")
	flag.StringVar(&o.plot, "plot", "figure4.svg", "facebook: where the sweep's plot goes")

	flag.IntVar(&o.phantoms, "simulated-pilots", 10_000, "scale: number of pilots")
	flag.IntVar(&o.blocks, "blocks", 1_000_000, "scale: number of blocks; the job has a map for every tenth")
	flag.IntVar(&o.reduces, "reduces", 2000, "scale: the job's reducers")
	flag.DurationVar(&o.phantomTask, "simulated-task", 10*time.Second, "scale: how long a task takes on average")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [NAME...]\n\nWith no name it measures the section peers. The sections and their rows:")
		for _, s := range sections {
			fmt.Fprintf(os.Stderr, "  %s: %s\n", s.name, strings.Join(s.rows, " "))
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()
	o.runs, o.maps = max(1, o.runs), o.blocks/10
	return o, parent
}

func main() {
	o, parent := parseFlags()
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"peers"}
	}
	for _, name := range names {
		if !slices.ContainsFunc(sections, func(s section) bool { return s.name == name || slices.Contains(s.rows, name) }) {
			fmt.Fprintf(os.Stderr, "bench: there is no section or row %q; see -h\n", name)
			os.Exit(2)
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := isolated(ctx, parent, func(dir string) error { return run(&bench{options: o, ctx: ctx, dir: dir}, names) })
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// run goes on after a section that fails, since a whole run takes long.
func run(b *bench, names []string) (err error) {
	for _, s := range sections {
		rows := slices.DeleteFunc(slices.Clone(s.rows), func(row string) bool { return !slices.Contains(names, row) && !slices.Contains(names, s.name) })
		if len(rows) > 0 {
			b.attempt(s.name, func() error { return s.measure(b, rows) })
			b.stopFrom(0)
		}
	}
	if len(b.failed) > 0 {
		return fmt.Errorf("these failed: %s", strings.Join(b.failed, ", "))
	}
	return b.ctx.Err()
}
