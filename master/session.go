package master

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/wire"
)

const maxSlots = 4096

// hold serves one session until it breaks or the term ends.
func (l *leader) hold(conn *mesh.Conn) {
	m := &member{link: mesh.NewLink[api.Order, api.Report](conn), ticket: conn.Peer.Ticket}
	defer context.AfterFunc(l.ctx, m.link.Close)()
	defer m.link.Close()
	hello, err := l.greet(conn, m)
	if err != nil {
		l.logger.Warn("session refused", "node", conn.Peer.ID, "error", err)
		return
	}
	m.link.Start()
	if m.isHome() && !slices.ContainsFunc(l.log.masters(), func(n api.Node) bool { return n.ID == m.ID }) {
		m.link.Send(api.Order{Dismiss: true}) // it was away when it was removed
		m.link.Finish(api.Heartbeat)
		return
	}
	l.locked(func() {
		if l.admit(m, hello); slices.Contains(l.revoked, m.ticket) {
			l.bury(m, "its ticket was revoked while it joined")
		}
	})
	for err == nil {
		var reports []api.Report
		reports, err = m.link.Receive()
		l.locked(func() {
			if l.members[m.ID] != m || !m.connected() {
				return
			}
			if err != nil {
				l.suspect(m)
				return
			}
			if m.missed {
				l.doubtRing(m.Site)
			}
			m.heard, m.missed = l.now, false
			for _, report := range reports {
				l.hear(m, report)
			}
		})
	}
}

// greet reads a node's hello, decides its site and welcomes it.
func (l *leader) greet(conn *mesh.Conn, m *member) (api.Hello, error) {
	if l.state.Revoked(m.ticket) {
		return api.Hello{}, errors.Join(mesh.ErrRevoked, client.RefuseHello(conn, mesh.ErrRevoked))
	}
	hello, err := client.ReadHello(conn)
	if err != nil {
		return hello, err
	}
	m.Node = api.Node{ID: conn.Peer.ID, Addr: hello.Addr, Site: api.HomeSite}
	switch {
	case hello.Slots < 0 || hello.Slots > maxSlots:
		return hello, api.Errorf(api.Invalid, "a pilot cannot have %d slots", hello.Slots)
	case conn.Peer.Role == api.Pilot:
		from, _ := netip.ParseAddrPort(conn.RemoteAddr().String()) // there is none in an embedded run
		m.seenAt = from.Addr().Unmap()
		sites := l.view(func() settings { return l.settings }).sites
		if m.Site, err = sites.Site(l.ctx, hello.Hints, m.seenAt); err != nil {
			l.logger.Warn("site script", "error", err)
		}
	}
	_, ca := l.state.Founding()
	return hello, wire.Write(conn, api.Welcome{Term: l.term, Site: m.Site, RingKey: ca.RingKey(m.Site)})
}

func (l *leader) hear(m *member, report api.Report) {
	switch {
	case !m.connected():
	case report.Stored != nil:
		l.stored(m, *report.Stored)
	case report.Damaged != nil:
		l.damaged(m, *report.Damaged)
	case report.CopyFailed != nil && report.CopyFailed.Error != nil:
		l.places.CopyFailed(m.ID, *report.CopyFailed)
	case report.Gathered != nil:
		l.sched.Gathered(m.ID, *report.Gathered)
	case report.Headway != nil:
		l.sched.Headway(m.ID, *report.Headway)
	case report.Queued != nil:
		l.sched.Queued(m.ID, *report.Queued)
	case report.Ended != nil:
		l.ended(m, *report.Ended)
		l.history.Ended(m.ID, *report.Ended) // with its error as that has been judged
	case report.Traffic != nil:
		l.traffic.Add(report.Traffic.Since(m.traffic))
		m.traffic = *report.Traffic
	case report.FromSites != nil:
		l.history.Moved(m.Site, report.FromSites)
	case report.Capacity > m.about.Disk: // a disk that has shrunk is found when a write fails, which names it
		m.about.Disk = report.Capacity
		l.places.Resize(m.ID, report.Capacity)
	case report.Ring != nil:
		l.hearRing(m, *report.Ring)
	case report.Missed != "":
		if other := l.members[report.Missed]; other != nil && other.Site == m.Site {
			other.missed = true
		}
	case report.Draining:
		m.about.Draining = true
		l.drain(m)
	case report.Goodbye:
		l.bury(m, "it said goodbye")
		delete(l.members, m.ID)
	}
}
