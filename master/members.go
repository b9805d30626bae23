package master

import (
	"net/netip"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
)

const (
	// quietLimit is the silence that, together with the ring's word, makes a pilot dead.
	quietLimit = 2*api.Heartbeat + time.Second
	// deadListed is how long a dead pilot stays in the status.
	deadListed = 10 * time.Minute

	// drainGathering lets the evictions of a whole site arrive before anything is handed to those who are left.
	drainGathering = 500 * time.Millisecond

	toldEachTick = 500
)

// A member is a pilot, or a master's home store.
type member struct {
	api.Node
	about api.Hello // without its lists
	link  *mesh.Link[api.Order, api.Report]
	state api.NodeState
	heard time.Duration
	left  time.Time // when its session ended

	ticket    string
	seenAt    netip.Addr
	reachable bool // from the leader, and so most likely from anywhere
	traffic   api.Traffic

	ring   api.RingView
	seeded time.Duration
	missed bool // by its site's ring, since it was last heard

	vital     *bool         // what it was last told
	dismissed bool          // a user has told it to stop
	handOver  time.Duration // when its hand-over starts, until it has
	released  bool          // it has been told that its drain is over
}

func (m *member) isHome() bool    { return m.Site == api.HomeSite }
func (m *member) connected() bool { return m.state == api.Live || m.state == api.Draining }

func (l *leader) send(to api.NodeID, order api.Order) {
	if m := l.members[to]; m != nil && m.connected() {
		m.link.Send(order)
		l.history.Ordered(m.inHistory(), order, l.stageOf)
	}
}

func (l *leader) broadcast(order api.Order) {
	for id := range l.members {
		l.send(id, order)
	}
}

// sessionEnded takes a member that was connected off the counts.
func (l *leader) sessionEnded(m *member) {
	if !m.isHome() {
		l.connectedPilots--
		l.leaveRing(m)
		l.history.Left(m.inHistory())
	}
}

// admit adds a member, or takes it back with all that it still has.
func (l *leader) admit(m *member, hello api.Hello) {
	if old := l.members[m.ID]; old != nil {
		if old.link.Close(); old.connected() {
			l.sessionEnded(old)
		}
		m.dismissed, m.traffic = old.dismissed, old.traffic
	}
	m.about, m.state, m.heard = hello, api.Live, l.now
	m.about.Blocks, m.about.Running, m.about.Finished = nil, nil, nil
	l.members[m.ID] = m
	l.logger.Info("joined", "node", m.ID, "site", m.Site, "host", hello.Hints.Host, "blocks", len(hello.Blocks))

	m.link.Send(api.Order{Masters: l.log.masters()})
	if len(l.revoked) > 0 {
		m.link.Send(api.Order{Revoked: l.revoked})
	}
	l.probe(m)
	m.link.Send(api.Order{Scan: l.settings.scanInterval})
	l.places.Join(m.Node, hello.Hints.Host, hello.Disk)
	for _, held := range hello.Blocks {
		l.stored(m, held)
	}
	l.awake = time.Now() // millions of blocks take so long that it would look like a freeze, which ends every session
	if !m.isHome() {
		l.connectedPilots++
		l.recordJoin(m, hello)
		l.sched.Join(m.Node, hello)
		l.catchUp(m, hello)
	}
	if hello.Draining || m.dismissed {
		l.drain(m)
	}
	l.checkSettled()
	l.recordPilots()
}

func (l *leader) drain(m *member) {
	if m.state == api.Live {
		m.state, m.handOver = api.Draining, l.now+drainGathering
		l.leaveRing(m)
		l.places.Close(m.ID)
		l.sched.Close(m.ID)
		l.logger.Info("draining", "node", m.ID, "site", m.Site)
	}
}

// suspect stops relying on a member. If it comes back, its hello says what can be used after all.
func (l *leader) suspect(m *member) {
	if m.connected() {
		m.state, m.left = api.Suspect, time.Now()
		m.link.Close()
		l.mesh.HangUp(m.ID)
		l.places.Demote(m.ID, api.Suspect)
		l.sched.Leave(m.ID)
		l.sessionEnded(m)
	}
}

func (l *leader) bury(m *member, why string) {
	l.suspect(m)
	if m.state != api.Dead && !m.isHome() && !m.dismissed && !slices.Contains(l.revoked, m.ticket) {
		l.history.Evicted(m.inHistory(), m.left)
	}
	m.state = api.Dead
	l.places.Leave(m.ID)
	l.logger.Info("gone", "node", m.ID, "site", m.Site, "why", why)
}

// tellVital keeps a pilot informed of whether it holds grid-only data, for which it waits longer for a master.
func (l *leader) tellVital(m *member) {
	if vital := l.places.HoldsGridOnly(m.ID); m.vital == nil || *m.vital != vital {
		m.vital = new(vital)
		l.send(m.ID, api.Order{Vital: m.vital})
	}
}

func (l *leader) watchMembers() {
	// A large pool is told less often, but at least once a second.
	tell := l.now%min(time.Second, tick*time.Duration(1+len(l.members)/toldEachTick)) == 0
	for id, m := range l.members {
		if tell {
			l.tellVital(m)
		}
		switch silence := l.now - m.heard; {
		case m.state == api.Dead:
			if silence > deadListed {
				delete(l.members, id)
			}
		case silence >= l.settings.deadAfter-time.Second: // a tick may be late, and the promise is a ceiling
			l.bury(m, "silent")
		case m.missed && (m.state == api.Suspect || silence >= quietLimit && l.believesRing(m.Site)):
			l.bury(m, "its ring and the master both miss it")
		case m.state == api.Draining && m.handOver == 0:
			l.checkDrained(m)
		case m.state == api.Draining && l.now >= m.handOver:
			m.handOver = 0
			l.places.Demote(id, api.Draining)
			l.sched.Drain(id)
		case m.state == api.Live && l.reseedDue(m):
			l.seed(m)
		}
	}
}

func (l *leader) checkDrained(m *member) {
	if m.released || l.sched.Holds(m.ID) || l.places.HandingOver(m.ID) {
		return
	}
	switch {
	case m.about.Draining:
		m.released = true
		m.link.Send(api.Order{Drained: true, Dismiss: m.dismissed})
	case !l.places.Needed(m.ID): // it has no deadline, so it stays for as long as it has a last copy
		m.released = true
		m.link.Send(api.Order{Dismiss: true})
	}
}
