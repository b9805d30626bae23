package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
)

// probesASite is how many of a site's pilots are tried before it counts as out of reach.
const probesASite = 2

// checkSites connects to a pilot at every site, as a reader of its blocks would.
func (e *exam) checkSites() {
	sites := map[string][]api.PilotStatus{}
	for _, p := range e.status.Pilots {
		sites[p.Site] = append(sites[p.Site], p)
	}
	names := slices.Sorted(maps.Keys(sites))
	findings := make([]Finding, len(names))
	var probes sync.WaitGroup
	for i, name := range names {
		probes.Go(func() { findings[i] = e.probe(name, sites[name]) })
	}
	probes.Wait()
	for _, finding := range findings {
		e.report(finding)
	}
}

func (e *exam) hasPilots() bool {
	return slices.ContainsFunc(e.status.Pilots, func(p api.PilotStatus) bool { return p.State == api.Live })
}

// checkPilots says what to do about an empty pool.
func (e *exam) checkPilots() {
	const empty = "none is live, so no job can run"
	isQueued := func(site api.GridSite) bool { return site.Idle > 0 || site.Running > site.Joined }
	switch target := e.grid.Target; {
	case e.hasPilots():
	case e.isLocal:
		e.warn("pilots", empty, "start some with `hog local add 2`")
	case slices.ContainsFunc(e.grid.Sites, isQueued):
		e.warn("pilots", empty, "wait for the batch system to start those in its queue; `hog grid status` follows them")
	case target == nil || target.Max == 0:
		e.warn("pilots", empty, "ask for some with `hog grid scale 10`, or lend a machine with `hog pilot`")
	case e.grid.Wanted > 0:
		e.warn("pilots", empty, "the master is asking for some: mend what is wrong above, if anything; `hog grid status` follows them")
	default:
		e.ok("pilots", "none is needed now, and the master asks for up to %d when there is work", target.Max)
	}
}

func (e *exam) probe(site string, pilots []api.PilotStatus) Finding {
	live := slices.DeleteFunc(slices.Clone(pilots), func(p api.PilotStatus) bool { return p.State != api.Live })
	finding := Finding{Check: "site " + site, Verdict: Warning, Detail: fmt.Sprintf("live pilots: %d of %d", len(live), len(pilots))}
	if len(live) == 0 {
		finding.Fix = "the site has taken its slots back, or has lost its way to the master; `hog grid status` shows which"
		return finding
	}
	defer time.AfterFunc(patience, func() { e.leader.Waiting("waiting for a pilot at " + site + " to answer") }).Stop()
	var failure error
	for _, p := range live[:min(len(live), probesASite)] {
		ctx, cancel := context.WithTimeout(e.ctx, 2*patience)
		conn, err := e.leader.Mesh.Dial(ctx, api.Node{ID: p.ID, Addr: p.Addr, Site: site}, mesh.Calls)
		if err == nil {
			conn.Close()
		}
		if cancel(); err != nil {
			failure = fmt.Errorf("%s cannot be reached: %w", p.ID, err)
			continue
		}
		finding.Verdict = OK
		finding.Detail += "; " + ways[conn.Way]
		return finding
	}
	finding.Verdict, finding.Detail = Failed, fmt.Sprintf("%s; %v", finding.Detail, failure)
	finding.Fix = "a pilot that has just gone is dropped within 30 s; if this lasts, read the pilot's log, and retire it with `hog pilot stop ID`"
	return finding
}

var ways = map[api.Way]string{
	api.Direct:    "reached directly",
	api.ViaPilot:  "it takes no connections from here, so other pilots relay its data",
	api.ViaMaster: "it takes no connections from here, so the head node relays its data, which is slower",
}

func (e *exam) checkJobs() {
	jobs, err := e.leader.Call(e.ctx, api.ListJobs, api.None{})
	if err != nil {
		e.fail("jobs", err.Error(), "the master has just stopped answering: run `hog doctor` again")
		return
	}
	for _, job := range jobs {
		switch {
		case job.State != api.JobRunning:
		case job.Waiting != "":
			e.warn(string(job.ID), "it waits: "+job.Waiting,
				fmt.Sprintf("it goes on by itself once that is over; `hog job wait %s` follows it, and `hog job kill %[1]s` ends it", job.ID))
		default:
			e.ok(string(job.ID), "running tasks: %d", job.Maps.Running+job.Reduces.Running)
		}
	}
}
