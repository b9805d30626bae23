package sched_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/workload"
	"github.com/hog-grid/hog/master/internal/placement"
	"github.com/hog-grid/hog/master/internal/sched"
)

const gridPilots, gridSites, gridTask = 55, 5, time.Minute

// A grid runs the paper's experiment through the scheduler and placement, in simulated time. A transfer takes a step.
type grid struct {
	sched     *sched.Scheduler
	places    *placement.Map
	random    *rand.Rand
	speedup   time.Duration
	blockSize int64

	now       time.Duration
	agenda    map[time.Duration][]func()
	pilots    map[api.NodeID]*seat
	seats     []*seat
	jobs      map[api.JobID]workload.Job
	gathering map[api.PhaseID][]sched.Order
	results   []workload.Result
}

type seat struct {
	api.Node
	gone bool
}

const step = 10 * time.Millisecond

func (g *grid) after(delay time.Duration, do func()) {
	at := g.now + step + delay.Truncate(step)
	g.agenda[at] = append(g.agenda[at], do)
}

func (g *grid) join(site int) *seat {
	p := &seat{ID: api.NodeID(fmt.Sprint("pilot", len(g.pilots))), Site: fmt.Sprint("site", site)}
	g.pilots[p.ID] = p
	g.places.Join(p.Node, string(p.ID), 1<<40)
	g.sched.Join(p.Node, api.Hello{Slots: 1, Hints: api.SiteHints{Host: string(p.ID)}})
	return p
}

// kill is noticed at once, since the session breaks, but the replicas count until the ring misses the pilot too.
func (g *grid) kill(p *seat) {
	p.gone = true
	g.places.Demote(p.ID, api.Suspect)
	g.sched.Leave(p.ID)
	g.after(5*time.Second, func() { g.places.Leave(p.ID) })
}

func (g *grid) evict(e workload.Eviction) {
	old := g.seats[e.Seat]
	if g.seats[e.Seat] = g.join(e.Site); !e.Warned {
		g.kill(old)
		return
	}
	g.places.Close(old.ID)
	g.sched.Close(old.ID)
	g.after(500*time.Millisecond, func() {
		g.places.Demote(old.ID, api.Draining)
		g.sched.Drain(old.ID)
	})
	g.after(workload.Grace/g.speedup*4/5, func() { g.kill(old) })
}

func (g *grid) store(p *seat, block api.BlockID) {
	if !p.gone {
		g.places.Stored(p.ID, api.Held{ID: block, Size: g.blockSize})
		g.sched.Stored(p.Node, block)
	}
}

func ringBlock(index int) api.BlockID { return api.BlockID{Lease: 1, Serial: uint64(index)} }

func (g *grid) submit(index int, job workload.Job, ring int) {
	work := sched.Work{ID: phaseOf(fmt.Sprint(index)), Priority: uint64(index), Kind: api.MapTask, Reduces: job.Reduces}
	for i := range job.Maps {
		work.Blocks = append(work.Blocks, ringBlock(job.Block(i, ring)))
	}
	g.jobs[work.ID.Job] = job
	g.sched.Start(work)
}

func (g *grid) finishIn(delay time.Duration, p *seat, outcome api.Outcome) {
	outcome.Bytes = g.blockSize / 8
	g.after(delay, func() {
		g.sched.Ended(p.ID, outcome) // which ignores one that was cancelled or lost
		g.gather(outcome.Attempt.Phase)
	})
}

// gather ends the fetching of the reducers whose maps are all done.
func (g *grid) gather(phase api.PhaseID) {
	if maps := g.sched.Status(phase).First; maps.Done == maps.Total {
		for _, order := range g.gathering[phase] {
			g.after(step, func() { g.sched.Gathered(order.To, order.Gather.Attempt) })
		}
		delete(g.gathering, phase)
	}
}

func (g *grid) carryOut() {
	for _, order := range g.places.Plan().Orders {
		if order.Copy != nil {
			g.after(0, func() { g.store(g.pilots[order.To], order.Copy.Block.ID) })
		}
	}
	plan := g.sched.Plan()
	for _, order := range plan.Orders {
		switch p := g.pilots[order.To]; {
		case order.Run != nil:
			g.finishIn(gridTask/g.speedup+time.Duration(g.random.IntN(3))*step, p, api.Outcome{Attempt: order.Run.Attempt})
		case order.Adopt != nil:
			g.finishIn(0, p, api.Outcome{Attempt: order.Adopt.Attempt, Copy: true})
		case order.Gather != nil:
			phase := order.Gather.Attempt.Phase
			g.gathering[phase] = append(g.gathering[phase], order)
			g.gather(phase)
		}
	}
	for _, outcome := range plan.Won {
		g.after(0, func() { g.sched.Committed(outcome.Attempt) })
	}
	for _, phase := range plan.Finished {
		g.results = append(g.results, workload.Result{Job: g.jobs[phase.Job], Ended: g.now * g.speedup, Counters: g.sched.Counters(phase)})
		g.sched.Stop(phase)
	}
}

// runUntil lets time pass, as the leader does.
func (g *grid) runUntil(done func() bool) {
	for !done() {
		g.now += step
		events := g.agenda[g.now]
		delete(g.agenda, g.now)
		if g.now%tick == 0 {
			events = append(events, func() { g.sched.Tick(tick); g.places.Pace() })
		}
		if g.now%time.Second == 0 {
			events = append(events, g.places.Tick)
		}
		for _, do := range events {
			do()
			g.carryOut()
		}
	}
}

// experiment runs the workload with the clock and the blocks scaled down, and under churn if a stable run's time is given.
func experiment(t *testing.T, seed uint64, speedup int, blockSize int64, stable time.Duration) workload.Report {
	g := &grid{
		places: placement.New(seed), random: rand.New(rand.NewPCG(seed, 2)), speedup: time.Duration(speedup), blockSize: blockSize,
		agenda: map[time.Duration][]func(){}, pilots: map[api.NodeID]*seat{}, jobs: map[api.JobID]workload.Job{}, gathering: map[api.PhaseID][]sched.Order{},
	}
	g.sched = sched.New(1, g.places.Replicas)
	g.places.Settle()
	for i := range gridPilots {
		g.seats = append(g.seats, g.join(i%gridSites))
	}
	jobs := workload.Jobs(seed)
	ring := workload.Ring(jobs)
	for i := range ring {
		g.store(g.seats[i%gridPilots], ringBlock(i))
		g.places.Keep(api.Block{ID: ringBlock(i), Size: blockSize}, api.Storage{Replication: 10, GridOnly: true})
	}
	g.runUntil(func() bool { return g.now == 10*time.Second })
	require.Empty(t, g.agenda)
	require.Len(t, g.places.Replicas(ringBlock(ring-1)), 10)

	g.now, g.places.Busy = 0, true
	for i, job := range jobs {
		g.after(job.Arrival/g.speedup, func() { g.submit(i, job, ring) })
	}
	for _, e := range workload.Churn(seed, gridPilots, gridSites, stable) {
		g.after(e.At/g.speedup, func() { g.evict(e) })
	}
	g.runUntil(func() bool { return len(g.results) == len(jobs) || g.now*g.speedup > 3*time.Hour })
	require.Len(t, g.results, len(jobs))
	return workload.Summarize(g.results, nil)
}

func TestThePapersExperimentMeetsItsTargets(t *testing.T) {
	for _, c := range []struct {
		seed      uint64
		speedup   int
		blockSize int64
	}{{1, 1, 64 << 20}, {1, 20, 64 << 10}, {2, 20, 64 << 10}, {3, 20, 64 << 10}} {
		if c.speedup == 1 && testing.Short() {
			continue
		}
		t.Run(fmt.Sprintf("seed %d at %d times", c.seed, c.speedup), func(t *testing.T) {
			t.Parallel()
			jobs := workload.Jobs(c.seed)
			stable := experiment(t, c.seed, c.speedup, c.blockSize, 0)
			churn := experiment(t, c.seed, c.speedup, c.blockSize, time.Duration(stable.Response*float64(time.Second)))
			bound, local := workload.Bound(jobs, gridTask, gridPilots).Seconds(), stable.Locality.Percent(stable.Locality.Node)
			t.Logf("%.3f of the bound, one-map jobs %.0f s, %.1f%% node-local; churn %.3f, with %d attempts and %d outputs lost",
				stable.Response/bound, stable.Bins[0].Mean, local, churn.Response/stable.Response, churn.LostAttempts, churn.RedoneMaps)
			assert.LessOrEqual(t, stable.Response, 1.10*bound)
			assert.LessOrEqual(t, stable.Bins[0].Mean, 4*gridTask.Seconds())
			assert.GreaterOrEqual(t, local, 85.0)
			assert.LessOrEqual(t, churn.Response, 1.15*stable.Response)
		})
	}
}
