package master

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/master/internal/history"
	"github.com/hog-grid/hog/master/internal/placement"
	"github.com/hog-grid/hog/master/internal/sched"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	tick = 100 * time.Millisecond
	// longPoll is how long a request waits before it is answered with api.Pending.
	longPoll = 2 * time.Second
	// reconciledAtOnce keeps the removal of a million blocks from holding the lock for seconds.
	reconciledAtOnce = 10_000
)

// A leader is everything that belongs to one term. Its fields below mu are reached through locked.
type leader struct {
	*server
	ctx  context.Context
	term uint64
	// inherited is the last lease of the earlier terms. Of later blocks, this leader knows every replica.
	inherited api.LeaseID
	history   *history.History // nil in an embedded run

	mu sync.Mutex
	// now counts ticks, so time in which this process is frozen does not pass: nobody is dead of our silence.
	now             time.Duration
	settings        settings
	members         map[api.NodeID]*member
	connectedPilots int
	rings           rings
	ringsDoubted    map[string]time.Duration // until when, by site
	places          *placement.Map
	sched           *sched.Scheduler
	jobs            map[api.JobID]*activeJob
	leases          map[api.LeaseID]*lease
	waiters         map[api.BlockID][]chan<- error
	traffic         api.Traffic // of every member, past and present
	revoked         []string    // tickets
	// rotten has the masters that have kept a damaged copy of a block, in case it is all that is left.
	rotten map[api.BlockID][]api.NodeID
	pool   pool
	stores stores
	rollCall
}

func newLeader(ctx context.Context, s *server, term uint64) *leader {
	l := &leader{
		server: s, ctx: ctx, term: term, inherited: s.state.LatestLease(), history: s.newHistory(term),
		places: placement.New(rand.Uint64()), rollCall: rollCall{expected: s.state.ExpectedPilots(), awake: time.Now()},
		members: map[api.NodeID]*member{}, rings: rings{}, ringsDoubted: map[string]time.Duration{}, jobs: map[api.JobID]*activeJob{},
		leases: map[api.LeaseID]*lease{}, waiters: map[api.BlockID][]chan<- error{}, rotten: map[api.BlockID][]api.NodeID{},
	}
	l.sched = sched.New(term, l.places.Replicas)
	l.locked(func() {
		l.refreshSettings()
		l.refreshMasters()
		l.refreshRevoked()
		for _, b := range s.state.Blocks() {
			l.places.Keep(b.Block, b.Storage)
		}
		for _, id := range s.state.ClientLeases() {
			l.renew(id)
		}
		for _, job := range s.state.Jobs() {
			l.advance(job.ID)
		}
		l.sched.Paused = len(l.jobs) > 0
		l.checkSettled()
	})
	return l
}

// locked makes a change, and then carries out all that follows from it.
func (l *leader) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noticeFreeze()
	change()
	for busy := true; busy; {
		l.places.Busy = len(l.jobs) > 0
		placed, scheduled := l.places.Plan(), l.sched.Plan()
		for _, order := range placed.Orders {
			l.send(order.To, order.Order)
		}
		for _, verdict := range placed.Verdicts {
			l.pronounce(verdict)
		}
		l.carryOut(scheduled)
		busy = len(scheduled.Won)+len(scheduled.Finished) > 0
	}
}

// view reads what the lock guards.
func (l *leader) view[T any](read func() T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return read()
}

func (l *leader) keepTime() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-l.ctx.Done():
			return
		case <-ticker.C:
			l.locked(l.onTick)
		}
	}
}

func (l *leader) onTick() {
	l.now += tick
	l.sched.Tick(tick)
	l.places.Pace()
	l.checkSettled()
	l.watchMembers()
	if l.now%time.Second != 0 {
		return
	}
	l.places.Tick()
	l.expireLeases()
	l.recordPilots()
}

func (l *leader) refreshSettings() {
	l.settings = loadSettings(l.state)
	l.sched.FIFO = l.settings.fifo
	l.broadcast(api.Order{Scan: l.settings.scanInterval})
}

// propose commits a command and acts on its effects. The lock must not be held.
func (l *leader) propose(request string, command state.Command) (state.Reply, error) {
	if l.ctx.Err() != nil {
		return state.Reply{}, errNotLeader
	}
	command.Request, command.Time = request, time.Now()
	result, err := l.log.apply(command)
	if err != nil {
		return state.Reply{}, err
	}
	for ids := range slices.Chunk(result.Effects.Blocks, reconciledAtOnce) {
		l.locked(func() {
			for _, id := range ids {
				l.reconcile(id)
			}
		})
	}
	l.locked(func() {
		for _, id := range result.Effects.Leases {
			l.sweep(id)
		}
		if result.Effects.Job != "" {
			l.follow(result.Effects.Job)
		}
	})
	return result.Reply, result.Error.Err()
}

// insist proposes one of the leader's own commands, and waits out a full disk, or a handover of the lead
// that may yet fail. Such commands do no harm when they are applied twice.
func (l *leader) insist(command state.Command) error {
	for {
		_, err := l.propose("", command)
		if !errors.Is(err, api.NoSpace) && !errors.Is(err, api.Unavailable) {
			return err
		}
		l.locked(func() {
			for _, job := range l.jobs {
				l.noteTrouble(job, err)
			}
		})
		if err := client.Sleep(l.ctx, time.Second); err != nil {
			return err
		}
	}
}

// decide proposes a command in the background. It can fail only if it has been overtaken, or the term is over.
func (l *leader) decide(command state.Command) {
	go func() { _ = l.insist(command) }()
}
