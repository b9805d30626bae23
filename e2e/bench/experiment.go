package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/internal/workload"
)

const (
	gridSites = 5
	taskTime  = time.Minute
	// dedicatedSlots is the size of the paper's own cluster. Pools beyond it run on a slower clock, to spare the cores.
	dedicatedSlots = 100
	// shortestRun is about how long the workload takes on a pool with room for all of it.
	shortestRun = 25 * time.Minute
)

// A pool is what the workload runs on.
type pool struct {
	pilots, sites int
	// churn, unless it is zero, is the stable run's response time, which sets the pace of evictions.
	churn time.Duration
	// crowd is set for a pool that must stay live for the bench's hold.
	crowd bool
}

// An experiment runs the workload at most once on each pool.
type experiment struct {
	*bench
	outcomes map[pool]outcome
}

type outcome struct {
	report workload.Report
	err    error
}

func (b *bench) experiment(rows []string) error {
	if b.jobs < 1 || b.jobs > workload.JobCount || b.pilots < 1 {
		return fmt.Errorf("it takes some pilots, and from 1 to %d jobs", workload.JobCount)
	}
	e := experiment{b, map[pool]outcome{}}
	heading(fmt.Sprintf("%d jobs with tasks of %v and seed %d, in seconds before scaling:", b.jobs, taskTime, b.seed),
		"Pool", "Clock", "Response", "Bins' means", "Node-local", "Wide area", "Pilot-seconds", "Cores busy", "Targets")
	stable, crowd := pool{pilots: b.pilots, sites: gridSites}, pool{pilots: slices.Max(b.pools), sites: gridSites, crowd: true}
	for _, name := range rows {
		b.attempt(name, func() (err error) {
			switch name {
			case "stable":
				_, err = e.run(stable)
			case "churn":
				var calm workload.Report
				if calm, err = e.run(stable); err == nil {
					_, err = e.run(pool{pilots: b.pilots, sites: gridSites, churn: time.Duration(calm.Response * float64(time.Second))})
				}
			case "sweep":
				err = e.sweep(crowd)
			case "crowd":
				_, err = e.run(crowd)
			}
			return err
		})
	}
	return nil
}

func (e experiment) sweep(crowd pool) error {
	slots := min(dedicatedSlots, crowd.pilots)
	dedicated, err := e.run(pool{pilots: slots, sites: 1})
	if err != nil {
		return err
	}
	var points []point
	for _, size := range e.pools {
		report, err := e.run(pool{pilots: size, sites: gridSites, crowd: size == crowd.pilots})
		if err != nil {
			return err
		}
		points = append(points, point{size, report.Response})
	}
	return os.WriteFile(e.plot, []byte(figure4(points, point{slots, dedicated.Response})), 0o644)
}

func (e experiment) clock(p pool) float64 {
	switch {
	case p.crowd && e.jobs == workload.JobCount:
		return max(1, min(e.speedup/2, float64(shortestRun)/float64(e.hold)))
	case p.pilots > dedicatedSlots:
		return max(1, e.speedup/2)
	}
	return e.speedup
}

func (e experiment) run(p pool) (report workload.Report, err error) {
	if known, ok := e.outcomes[p]; ok {
		return known.report, known.err
	}
	defer func() { e.outcomes[p] = outcome{report, err} }()
	progress("starting %d pilots", p.pilots)
	err = e.withCluster(p.pilots, p.sites, func(c *cluster) error {
		joined, speedup := time.Now(), e.clock(p)
		ctx, stop := context.WithCancel(e.ctx)
		evicted := make(chan error, 1)
		go func() { evicted <- c.evict(ctx, p, speedup) }()
		cores := watchCores()
		text, err := e.output(fmt.Sprintf("hog bench facebook --json --block-size 64KiB --task-time %v --speedup %g --seed %d --jobs %d", taskTime, speedup, e.seed, e.jobs))
		stop()
		if err := errors.Join(err, <-evicted); err != nil {
			return err
		}
		busy := cores()
		if err := json.Unmarshal([]byte(text), &report); err != nil {
			return err
		}
		name, targets := fmt.Sprintf("%d pilots at %d sites", p.pilots, p.sites), e.judge(p, report)
		switch {
		case p.churn > 0:
			name += fmt.Sprintf(", %d evicted", len(c.pilots)-p.pilots)
		case p.sites == 1:
			name = fmt.Sprintf("%d pilots at one site", p.pilots)
		case p.crowd:
			if targets, err = c.holdCrowd(joined); err != nil {
				return err
			}
		}
		var means []string
		for _, bin := range report.Bins {
			means = append(means, fmt.Sprintf("%.0f", bin.Mean))
		}
		row(name, fmt.Sprintf("%.3g times", speedup), fmt.Sprintf("%.0f", report.Response), strings.Join(means, ", "),
			fmt.Sprintf("%.1f%%", report.Locality.Percent(report.Locality.Node)), units.Size(report.WideArea),
			fmt.Sprintf("%.0f", report.Area), fmt.Sprintf("%.0f%%", busy), strings.Join(targets, "; "))
		return nil
	})
	return report, err
}

func (e experiment) judge(p pool, r workload.Report) []string {
	if p.churn > 0 {
		ratio := r.Response / p.churn.Seconds()
		return []string{fmt.Sprintf("%.3f times the stable run, %s", ratio, verdict("1.15", ratio <= 1.15)), fmt.Sprintf("no job failed, %d maps were redone", r.RedoneMaps)}
	}
	if p != (pool{pilots: e.pilots, sites: gridSites}) {
		return nil
	}
	ratio := r.Response / workload.Bound(workload.Jobs(e.seed)[:e.jobs], taskTime, p.pilots).Seconds()
	return []string{
		fmt.Sprintf("%.3f times the bound, %s", ratio, verdict("1.10", ratio <= 1.10)),
		verdict("first bin within 240", r.Bins[0].Mean <= 4*taskTime.Seconds()),
		verdict("85% node-local", r.Locality.Percent(r.Locality.Node) >= 85),
	}
}

// evict carries out a pool's churn, from the first job until ctx ends.
func (c *cluster) evict(ctx context.Context, p pool, speedup float64) error {
	for running := 0; running == 0 && p.churn > 0 && client.Sleep(ctx, 20*time.Millisecond) == nil; {
		status, _ := c.leader.Call(ctx, api.GetStatus, api.None{}) // the workload fails without a master
		running = status.Jobs
	}
	scaled := func(d time.Duration) time.Duration { return time.Duration(float64(d) / speedup) }
	seats, start := slices.Clone(c.pilots), time.Now()
	for _, eviction := range workload.Churn(c.seed, p.pilots, p.sites, p.churn) {
		if client.Sleep(ctx, scaled(eviction.At)-time.Since(start)) != nil || ctx.Err() != nil {
			break
		}
		if old := seats[eviction.Seat]; eviction.Warned {
			_ = old.cmd.Process.Signal(syscall.SIGTERM) // one that has ended needs none
			time.AfterFunc(scaled(workload.Grace), old.kill)
		} else {
			old.kill()
		}
		var err error
		if seats[eviction.Seat], err = c.startPilot(eviction.Site); err != nil {
			return err
		}
	}
	return nil
}

// holdCrowd waits out the hold, and looks in the master's log for any pilot that died or had to join again.
func (c *cluster) holdCrowd(joined time.Time) ([]string, error) {
	if err := client.Sleep(c.ctx, c.hold-time.Since(joined)); err != nil {
		return nil, err
	}
	live, err := c.live()
	log := c.master.said()
	deaths, returns := bytes.Count(log, []byte("msg=gone")), bytes.Count(log, []byte("msg=joined"))-1-len(c.pilots)
	return []string{
		fmt.Sprintf("%d live after %v, with %d deaths and %d broken sessions, %s", len(live), time.Since(joined).Round(time.Second), deaths, returns,
			verdict("no false death", deaths == 0 && len(live) == len(c.pilots))),
		"the master's peak was " + units.Size(usageOf(c.master.pid()).peak),
	}, err
}
