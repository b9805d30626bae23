package master

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
	"github.com/hog-grid/hog/master/internal/scale"
)

// lookAtPool lists the queue, and then the pilots. If the first fails, the rest is still of use.
func (l *leader) lookAtPool(ctx context.Context, system batch.System) (pool scale.Pool, err error) {
	joined := map[string]bool{}
	for _, p := range l.view(l.poolPilots) {
		joined[p.Job] = true
	}
	if pool.Jobs, err = system.List(ctx, joined); err != nil {
		pool.Blind, err = true, fmt.Errorf("cannot list the queue: %w", err)
	}
	l.locked(func() {
		pool.Pilots, pool.Demand = l.poolPilots(), l.demand()
		l.noteSilence(pool.Jobs)
		if slices.ContainsFunc(pool.Pilots, func(p scale.Pilot) bool { return l.places.HoldsGridOnly(p.ID) }) {
			pool.GridOnly = l.places.Homeless()
		}
	})
	clear(joined)
	ssh, overSSH := system.(*batch.SSH)
	if pool.Room = api.MaxPilots; overSSH {
		pool.Room = ssh.Room()
	}
	for i, p := range pool.Pilots {
		joined[p.Job], pool.Pilots[i].Unlisted = true, overSSH && ssh.Unlisted(p.Job)
	}
	pool.Stranded = slices.ContainsFunc(pool.Jobs, func(job batch.Job) bool { return job.State == batch.Running && !joined[job.Key] }) && l.stranded()
	return pool, err
}

// noteSilence gives a reason to the running jobs whose pilots had joined, and have stopped answering.
func (l *leader) noteSilence(jobs []batch.Job) {
	latest := map[string]*member{}
	for _, m := range l.members {
		if other := latest[m.about.BatchJob]; other == nil || m.heard > other.heard {
			latest[m.about.BatchJob] = m
		}
	}
	for i, job := range jobs {
		if m := latest[job.Key]; m != nil && !m.connected() && job.State == batch.Running {
			jobs[i].Reason = cmp.Or(job.Reason, "its pilot had joined, and has gone silent")
		}
	}
}

// poolPilots returns the connected pilots, in a fixed order.
func (l *leader) poolPilots() (pilots []scale.Pilot) {
	for id, m := range l.members {
		if !m.isHome() && m.connected() {
			pilots = append(pilots, scale.Pilot{
				ID: id, Job: m.about.BatchJob, Site: m.Site, Stored: l.places.Used(id),
				Size: scale.Size{Slots: m.about.Slots, Memory: m.about.Memory, Disk: m.about.Disk},
				Busy: l.sched.Running(id) > 0, Draining: m.state == api.Draining, Dismissed: m.dismissed,
			})
		}
	}
	slices.SortFunc(pilots, func(a, b scale.Pilot) int { return cmp.Compare(a.ID, b.ID) })
	return pilots
}

// demand returns what the jobs and the writes could use now. A job's reducers take the slots that its maps leave.
func (l *leader) demand() (demand scale.Demand) {
	for _, id := range slices.Sorted(maps.Keys(l.jobs)) {
		job := l.jobs[id]
		phase := l.sched.Status(job.Phase())
		tasks := max(1, phase.First.Total-phase.First.Done, phase.Reduces.Total-phase.Reduces.Done)
		demand.Work = append(demand.Work, scale.Work{Tasks: tasks, Need: job.Spec.Need})
	}
	demand.Summoned = l.pool.summons.Pilots(l.now)
	return demand
}

// summon reports whether the loop will start more pilots for a write that has found no room on any, and makes sure
// that it does.
func (l *leader) summon() bool {
	record, _ := l.gridRecord() // one that cannot be read starts none
	return record.Active && record.Target.Max > 0 && l.view(func() bool {
		live := len(slices.DeleteFunc(l.poolPilots(), func(p scale.Pilot) bool { return p.Draining }))
		canGrow := record.Target.Min < record.Target.Max && live < record.mostPilots()
		return (live == 0 || canGrow) && l.pool.summons.Ask(live, l.now)
	})
}

// expectedSlots is how many slots a job can count on, once the pool has grown for it. The lock must be held.
func (l *leader) expectedSlots() int {
	record, _ := l.gridRecord() // one that cannot be read starts none
	return max(l.sched.Slots(), record.mostPilots()*max(1, record.Target.Pilots.Cores))
}
