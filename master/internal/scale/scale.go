// Package scale decides how many pilots to submit, and which to give back. It is pure: a look at the pool and the
// time go in, and orders come out.
package scale

import (
	"cmp"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
)

// submitAtOnce is within Slurm's usual limit on an array, and keeps a schedd responsive.
const submitAtOnce = 1000

// A Pilot is one that is connected.
type Pilot struct {
	ID     api.NodeID
	Job    string // the key of its batch job, if it is one
	Site   string
	Stored int64
	Size

	// Dismissed is set when it drains because it was told to, not because its slot is going.
	Busy, Draining, Dismissed bool
	// Unlisted is set when its host has been taken off the list.
	Unlisted bool
}

// A Pool is all that a decision rests on. The jobs were listed a moment before the pilots.
type Pool struct {
	Jobs []batch.Job
	// Blind says that the jobs could not be listed.
	Blind bool
	// Room is how many more jobs the batch system can take.
	Room   int
	Pilots []Pilot
	Demand
	// Homing says that the pilots must stay while grid-only data is copied home.
	Homing bool
	// Stranded says that some grid-only data is out of reach, so a job that runs and is silent may have the last copy.
	Stranded bool
}

// Orders are what is to be done.
type Orders struct {
	Submit int
	Remove []string // jobs, by their IDs
	Drain  []api.NodeID
	// Wanted is the size that the pool should have now, and Short how much of that cannot be submitted yet.
	Wanted, Short int
	// ForData is how many are wanted for grid-only data, if that is more than for anything else.
	ForData int
}

// A Keeper holds a pool at one target.
type Keeper struct {
	target    api.GridTarget
	inherited map[string]bool // the keys of the jobs that were there at the first look
	peaks     []peak          // oldest first
	watch
}

// New returns a keeper that knows nothing of the pool.
func New(target api.GridTarget) *Keeper {
	return &Keeper{target: target, records: map[string]*record{}}
}

// Plan returns what is to be done now.
func (k *Keeper) Plan(pool Pool, now time.Duration) (orders Orders) {
	staying := slices.DeleteFunc(slices.Clone(pool.Pilots), func(p Pilot) bool { return p.Draining })
	if k.peaks == nil { // the pilots that are there linger, since they may be for work that has only paused
		k.peaks = []peak{{len(staying), now}}
	}
	if k.inherited == nil && !pool.Blind {
		k.inherited = map[string]bool{}
		for _, job := range pool.Jobs {
			k.inherited[job.Key] = true
		}
	}
	next := k.nextSize(staying)
	staying = slices.DeleteFunc(staying, func(p Pilot) bool {
		goes := p.Unlisted || !pool.Blind && !pool.Homing && k.outgrown(p, pool.Work)
		if goes {
			orders.Drain = append(orders.Drain, p.ID)
			delete(k.inherited, p.Job) // over ssh, its successor has the same key
		}
		return goes
	})
	busy, keeping := max(k.forWork(pool.Work, next), pool.Summoned), forData(pool.GridOnly, next)
	orders.Wanted = k.wanted(max(busy, keeping), now)
	if keeping = min(keeping, k.target.Max); keeping > max(busy, k.target.Min) {
		orders.ForData = keeping
	}
	if !pool.Homing {
		orders.Drain = append(orders.Drain, k.choose(staying, len(staying)-orders.Wanted)...)
	}
	if pool.Blind {
		return orders
	}
	coming, useless := k.sortOut(pool, orders.Drain, now)
	if k.target.Max == 0 {
		useless = append(useless, k.held...)
	}
	// A job that has yet to join costs nothing to give back, and never makes a pilot that has joined surplus.
	lacking := orders.Wanted - len(staying) - len(coming)
	for _, job := range coming[:min(len(coming), max(0, -lacking))] {
		if job.State == batch.Idle || !pool.Stranded {
			useless = append(useless, job)
		}
	}
	for _, job := range useless {
		k.records[job.Key].released, orders.Remove = true, append(orders.Remove, job.ID)
	}
	if lacking > 0 && now >= k.resume {
		orders.Submit = min(lacking, pool.Room, submitAtOnce)
		k.submitted = k.submitted || orders.Submit > 0
	}
	orders.Short = max(0, lacking-orders.Submit)
	return orders
}

// choose picks pilots to give back, each from the site that has most, so that the spread is kept.
func (k *Keeper) choose(staying []Pilot, count int) (chosen []api.NodeID) {
	if count <= 0 {
		return nil
	}
	type candidate struct {
		Pilot
		rank int // how many of its site would be left
	}
	// Work is cut short only to get down to the most that is allowed. A machine that was lent by hand could not be
	// had again, so it goes only when all do.
	mustGo := len(staying) - k.target.Max
	slices.SortStableFunc(staying, func(a, b Pilot) int {
		return cmp.Or(falseFirst(a.Job != "", b.Job != ""), falseFirst(!a.Busy, !b.Busy), cmp.Compare(b.Stored, a.Stored))
	})
	var candidates []candidate
	atSite := map[string]int{}
	for _, p := range staying {
		if p.Job != "" || k.target.Max == 0 {
			candidates = append(candidates, candidate{p, atSite[p.Site]})
		}
		atSite[p.Site]++
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.rank-a.rank, falseFirst(a.Busy, b.Busy), cmp.Compare(a.Stored, b.Stored))
	})
	for _, c := range candidates {
		if len(chosen) < count && (!c.Busy || len(chosen) < mustGo) {
			chosen = append(chosen, c.ID)
		}
	}
	return chosen
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
