package master

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/master/internal/scale"
)

const (
	// glance is how often the loop looks at what costs nothing. The queue is shared with other users, so it is
	// listed every shortestRest while things change, and ever more rarely when they do not.
	glance                    = 250 * time.Millisecond
	shortestRest, longestRest = 2 * time.Second, 30 * time.Second
	joiningRest               = 5 * time.Second
)

// A keeper carries out one `hog grid scale` or `hog grid stop`. It belongs to the loop's goroutine.
type keeper struct {
	*leader
	record gridRecord
	system batch.System
	plan   *scale.Keeper

	last     scale.Pool
	lastAt   time.Time
	rest     time.Duration
	homed    bool     // nothing is left to bring home, unless there are pilots
	flush    bool     // the jobs that wait ask for what is no longer wanted
	hosts    []string // in the file at the last glance
	badHosts error
	refusal  error // of the last submission
}

// keepPool holds the pool at its size until the term ends.
func (l *leader) keepPool() {
	k := &keeper{leader: l}
	for l.dir != "" && client.Sleep(l.ctx, glance) == nil {
		record, err := l.gridRecord()
		if err != nil || !record.Active {
			continue // `hog grid status` gives the error
		}
		if record.Order != k.record.Order {
			k = k.succeed(record)
		}
		if k.rereadHosts(); k.due() {
			k.round()
		}
	}
}

// succeed returns the keeper for a new target.
func (k *keeper) succeed(record gridRecord) *keeper {
	next := &keeper{leader: k.leader, record: record, plan: scale.New(record.Target), hosts: record.Hosts}
	next.system, _ = k.batchSystem(record) // it was checked before it was stored
	if k.system != nil && record.Target.Max > 0 {
		next.flush = k.flush || k.record.Target.Max > 0 && !reflect.DeepEqual(k.record.Target.Pilots, record.Target.Pilots)
		if k.record.Target.Max == 0 {
			k.callOffHoming()
		}
	}
	return next
}

// rereadHosts follows the list of hosts. A change counts once it is seen twice, since an editor may be writing.
func (k *keeper) rereadHosts() {
	ssh, ok := k.system.(*batch.SSH)
	if !ok || k.record.Target.Pilots.HostsFile == "" {
		return
	}
	before := k.hosts
	if k.hosts, k.badHosts = batch.ReadHosts(k.record.Target.Pilots.HostsFile); k.badHosts != nil {
		k.hosts = k.record.Hosts
	}
	if slices.Equal(k.hosts, before) && !slices.Equal(k.hosts, k.record.Hosts) && k.amend(func(r *gridRecord) { r.Hosts = k.hosts }) == nil {
		ssh.SetHosts(k.hosts)
		k.plan, k.lastAt = scale.New(k.record.Target), time.Time{}
	}
}

// amend changes the record, unless a user has replaced it.
func (k *keeper) amend(change func(*gridRecord)) error {
	err := k.rewriteGrid("", func(stored *gridRecord) {
		if stored.Order == k.record.Order {
			change(stored)
		}
	})
	if err == nil {
		change(&k.record)
	}
	return err
}

func (k *keeper) due() bool {
	since := time.Since(k.lastAt)
	return since >= shortestRest && k.view(func() bool {
		moreWork := k.record.Target.Min < k.record.Target.Max && k.demand().Exceeds(k.last.Demand)
		return k.settled && (since >= k.rest || moreWork || !slices.EqualFunc(k.poolPilots(), k.last.Pilots, func(a, b scale.Pilot) bool {
			return a.ID == b.ID && a.Draining == b.Draining
		}))
	})
}

func (k *keeper) round() {
	var trouble []string
	note := func(err error) {
		if err != nil {
			trouble = append(trouble, err.Error())
		}
	}
	ctx, cancel := context.WithTimeout(k.ctx, listPatience)
	defer cancel()
	pool, blind := k.lookAtPool(ctx, k.system)
	if latest, _ := k.gridRecord(); latest.Order != k.record.Order || !k.view(func() bool { return k.settled }) {
		return
	}
	if k.record.Target.Max == 0 && (!k.homed || len(pool.Pilots)+len(k.last.Pilots) > 0) {
		err := k.home()
		k.homed, pool.Homing = err == nil, err != nil
		note(err)
	}
	now := k.view(func() time.Duration { return k.now })
	orders := k.plan.Plan(pool, now)
	if k.flush && blind == nil {
		k.flush, orders.Remove = false, append(orders.Remove, k.plan.Unstarted()...)
	}
	note(k.obey(ctx, orders, now))
	note(k.badHosts)
	note(k.explain(pool, orders, now))
	if blind != nil && k.record.Stopping {
		note(blind)
	}
	if blind != nil && !k.last.Blind {
		k.logger.Warn("scaling", "error", blind)
	}
	notes := poolNotes{k.record.Order, orders.Wanted, len(pool.Jobs) + orders.Submit, k.plan.Failures(now), trouble}
	k.locked(func() { k.pool.notes = notes })

	if k.record.Stopping && blind == nil && k.homed && len(pool.Jobs)+len(pool.Pilots) == 0 {
		_ = k.amend(func(r *gridRecord) { r.Active = false }) // or the next round does
	}
	k.pace(pool, orders, now)
}

// pace sets the time until the next round.
func (k *keeper) pace(pool scale.Pool, orders scale.Orders, now time.Duration) {
	eventful := orders.Submit+len(orders.Remove)+len(orders.Drain) > 0 || !slices.Equal(pool.Jobs, k.last.Jobs)
	if k.rest = min(2*k.rest, longestRest); eventful || k.rest == 0 || k.record.Stopping || pool.Homing {
		k.rest = shortestRest
	}
	if k.plan.Joining() {
		k.rest = min(k.rest, joiningRest)
	}
	if pause := k.plan.Pause(now); pause > 0 {
		k.rest = min(k.rest, pause)
	}
	k.last, k.lastAt = pool, time.Now()
}

// home returns what the pilots must stay for, if anything.
func (k *keeper) home() error {
	left, err := k.bringHome()
	if err != nil || left == 0 {
		return err
	}
	text := fmt.Sprintf("waiting for %s of grid-only data to be copied home", units.Size(left))
	if k.view(func() error { return k.places.CheckRoom(left, false) }) != nil {
		text += ", which is short of room"
	}
	return errors.New(text)
}

func (k *keeper) obey(ctx context.Context, orders scale.Orders, now time.Duration) (err error) {
	k.locked(func() {
		for _, id := range orders.Drain {
			if m := k.members[id]; m != nil {
				k.dismiss(m)
			}
		}
	})
	if orders.Submit+len(orders.Remove)+len(orders.Drain) > 0 {
		k.logger.Info("scaling", "wanted", orders.Wanted, "submit", orders.Submit, "remove", len(orders.Remove), "drain", len(orders.Drain))
	}
	if len(orders.Remove) > 0 {
		if err = k.system.Remove(ctx, orders.Remove); err != nil {
			err = fmt.Errorf("cannot remove jobs: %w", err)
		}
	}
	if orders.Submit > 0 {
		if k.refusal = k.submitPilots(orders.Submit); k.refusal != nil {
			k.logger.Warn("cannot submit pilots", "error", k.refusal)
			k.plan.Strike(now)
		}
	}
	return err
}

// explain says why the pool is not on its way to its size.
func (k *keeper) explain(pool scale.Pool, orders scale.Orders, now time.Duration) error {
	hostsFile := k.record.Target.Pilots.HostsFile
	switch pause := k.plan.Pause(now).Round(time.Second); {
	case k.refusal != nil && orders.Short+orders.Submit > 0:
		return fmt.Errorf("cannot submit pilots: %w", k.refusal)
	case orders.Short > 0 && pause > 0:
		return fmt.Errorf("pilots keep failing, so the next are submitted in %v", pause)
	case orders.Short > 0 && hostsFile != "" && len(k.record.Hosts) < orders.Wanted && orders.Wanted < api.MaxPilots:
		return fmt.Errorf("%s has lines for only %d of %d pilots", hostsFile, len(k.record.Hosts), orders.Wanted)
	case k.record.Target.Max > 0:
		if needed := k.countNeeded(pool.Pilots); needed > 0 {
			return fmt.Errorf("waiting for room on other pilots for the grid-only data of %s", english.Plural(needed, "draining pilot", ""))
		}
		if orders.ForData > 0 && len(pool.Work) == 0 {
			return fmt.Errorf("keeping %s for %s that has no home copy: grid-only files, or the work of failed jobs, "+
				"which `hog job rm` drops", english.Plural(orders.ForData, "pilot", ""), units.Size(pool.GridOnly))
		}
	case pool.Homing:
	case len(pool.Pilots) > 0:
		return fmt.Errorf("waiting for %s to finish tasks and hand over data", english.Plural(len(pool.Pilots), "pilot", ""))
	case pool.Stranded:
		return errors.New("waiting for silent pilots, which may have the last copies of the grid-only files that `hog fsck` lists as missing; " +
			"remove those files to go on without them")
	case len(pool.Jobs) > 0:
		return fmt.Errorf("waiting for %s to leave the queue", english.Plural(len(pool.Jobs), "job", ""))
	}
	return nil
}

// countNeeded counts the pilots that have been told to go, and that have a last copy of something.
func (k *keeper) countNeeded(pilots []scale.Pilot) int {
	return k.view(func() int {
		return len(slices.DeleteFunc(slices.Clone(pilots), func(p scale.Pilot) bool { return !p.Dismissed || !k.places.Needed(p.ID) }))
	})
}

func (k *keeper) submitPilots(count int) error {
	kit, err := k.batchPilots(k.record.Target.Pilots).NewKit()
	if err != nil {
		return err
	}
	if kit.Ticket, err = k.pilotsTicket(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(k.ctx, submitPatience)
	defer cancel()
	return k.system.Submit(ctx, kit, count)
}
