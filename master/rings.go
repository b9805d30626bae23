package master

import (
	"time"

	"github.com/hog-grid/hog/internal/api"
)

const (
	ringSeeds = 3
	// Joining a seed exchanges the whole list of members, and a large ring is seldom whole. So the pause between two
	// seedings of a pilot grows with its ring.
	shortestReseed, reseedPerMember = 10 * time.Second, 500 * time.Millisecond
	// ringDoubt is how long a false alarm is held against a ring.
	ringDoubt = 30 * time.Second
)

// rings has each site's live pilots that gossip.
type rings map[string]map[*member]struct{}

func (l *leader) hearRing(m *member, view api.RingView) {
	first := m.ring.Addr == ""
	if m.ring = view; m.state == api.Live && view.Addr != "" {
		if l.rings[m.Site] == nil {
			l.rings[m.Site] = map[*member]struct{}{}
		}
		l.rings[m.Site][m] = struct{}{}
	}
	if first {
		l.seed(m)
	}
}

// doubtRing is for a ring that has missed a pilot which was only slow. Its hosts or its network are overloaded, and
// to bury others on its word would add their repairs and their return to that load.
func (l *leader) doubtRing(site string) { l.ringsDoubted[site] = l.now + ringDoubt }

func (l *leader) believesRing(site string) bool { return l.now >= l.ringsDoubted[site] }

func (l *leader) leaveRing(m *member) {
	if delete(l.rings[m.Site], m); len(l.rings[m.Site]) == 0 {
		delete(l.rings, m.Site)
	}
}

func (l *leader) reseedDue(m *member) bool {
	since := l.now - m.seeded
	return m.ring.Addr != "" && since >= shortestReseed && since >= reseedPerMember*time.Duration(len(l.rings[m.Site]))
}

// seed gives a pilot some ring members to join. memberlist never mends a long split by itself, so this is
// repeated while the pilot sees fewer members than its site has.
func (l *leader) seed(m *member) {
	if m.seeded = l.now; len(l.rings[m.Site]) <= m.ring.Members {
		return
	}
	var seeds []string
	for other := range l.rings[m.Site] { // from a random place
		if other != m {
			seeds = append(seeds, other.ring.Addr)
		}
		if len(seeds) == ringSeeds {
			break
		}
	}
	if len(seeds) > 0 {
		m.link.Send(api.Order{Seeds: seeds})
	}
}
