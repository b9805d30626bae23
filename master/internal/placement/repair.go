package placement

import (
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

// Copies under way, for each node of the cluster. The rest wait here, where the rarest can overtake them.
const (
	urgentWindow  = 8
	relaxedWindow = 4
	busyWindow    = 1

	// Small blocks go in batches. They are counted in pages, and a pool has windowPages more than it has nodes.
	pageSize    = 4 << 10
	windowPages = 2 * api.BatchBlocks
)

func (m *Map) countCopy(b *block, sign int) {
	if api.IsSmall(b.Size) {
		m.copyingPages += sign * int(1+b.Size/pageSize)
	} else {
		m.copying += sign
	}
}

func (m *Map) fitsWindow(b *block, window int) bool {
	if api.IsSmall(b.Size) {
		return b.awaited || m.copyingPages < window*(windowPages+len(m.nodes))
	}
	return m.copying < window*len(m.nodes)
}

// touch looks at a block again after something happened to it.
func (m *Map) touch(b *block) {
	if b.dropDead(); b.storage.Replication == 0 {
		return
	}
	if !m.mayRepair(b) {
		m.shelve(b)
		return
	}
	c := b.count(nil)
	if m.ideal(b, &c) && !b.awaited {
		return
	}
	urgency := min(c.live+min(c.homes, 1), safeCopies)
	if b.awaited {
		urgency, m.unjudged = 0, append(m.unjudged, b)
	} else if !b.storage.GridOnly && c.homes < m.majority() || b.storage.GridOnly && len(c.sites) < safeCopies {
		urgency = min(urgency, safeCopies-1)
	}
	if b.queued == 0 || urgency+1 < int(b.queued) {
		b.queued = uint8(urgency + 1)
		m.queues[urgency] = append(m.queues[urgency], b)
	}
}

// mayRepair reports whether a block is one that cannot wait for a new leader to settle.
func (m *Map) mayRepair(b *block) bool {
	return !m.holding || b.fresh || slices.ContainsFunc(b.replicas, func(n *node) bool { return n.state == api.Draining })
}

// Plan returns what is to be done now, rarest blocks first.
func (m *Map) Plan() Plan {
	if m.tendQueues(safeCopies - 1); m.checkHeadStart() {
		m.tendQueues(safeCopies - 1)
	}
	m.catchUpOnReviews()
	m.tendQueues(safeCopies)
	for len(m.retries) > 0 && m.allowance > 0 {
		for _, b := range m.afford(&m.retries) {
			b.lacking = false
			m.touch(b)
		}
		m.tendQueues(safeCopies)
	}
	plan := m.plan
	m.plan, m.dropping = Plan{}, nil
	return plan
}

// tendQueues works on the queues up to the given one. No writer waits for the allowance.
func (m *Map) tendQueues(last int) {
	// Not before now, since a node that joins again is without its blocks until they have all been reported.
	for _, b := range m.unjudged {
		m.judge(b, new(b.count(nil)))
	}
	m.unjudged = nil
	for urgency := range last + 1 {
		window := urgentWindow
		if urgency == safeCopies {
			if window = relaxedWindow; m.Busy {
				window = busyWindow
			}
		}
		for queue := &m.queues[urgency]; len(*queue) > 0; *queue = rest(*queue, 1) {
			b := (*queue)[0]
			if int(b.queued) != urgency+1 || b.storage.Replication == 0 {
				continue
			}
			if !m.fitsWindow(b, window) || urgency > 0 && m.allowance <= 0 {
				break
			}
			b.queued, m.allowance = 0, m.allowance-tendingWork
			m.tend(b)
		}
	}
}

// tend starts the copies and drops that bring b nearer its goal.
func (m *Map) tend(b *block) {
	if b.dropDead(); !m.holding {
		m.trim(b)
	}
	if m.mayRepair(b) && slices.ContainsFunc(b.replicas, (*node).readable) {
		for _, n := range m.homes {
			if !b.storage.GridOnly && b.mayGoTo(n, true) {
				m.copyTo(n, b)
			}
		}
		if !b.waitsForHome() {
			m.spread(b)
		}
	}
	c := b.count(nil)
	m.judge(b, &c) // the room that it was waiting for may have gone to other blocks
	if !m.ideal(b, &c) {
		m.shelve(b)
	}
}

// ideal reports whether a block will have all that it should, once the copies under way are made.
func (m *Map) ideal(b *block, c *census) bool {
	return c.total == b.storage.Replication && c.even() && (b.storage.GridOnly || c.homes >= m.masters)
}

// shelve has a block looked at again once the pool has changed.
func (m *Map) shelve(b *block) {
	if !b.lacking {
		b.lacking, m.lacking = true, append(m.lacking, b)
	}
}

func (n *node) readable() bool { return n.state == api.Live || n.state == api.Draining }

func (m *Map) spread(b *block) {
	fromHome := !slices.ContainsFunc(b.replicas, func(n *node) bool { return n.site != nil && n.readable() })
	for c := b.count(nil); ; {
		// The head node's link is small, so a block leaves it once, and the pilots pass it on.
		if fromHome && slices.ContainsFunc(b.incoming, func(n *node) bool { return n.site != nil }) {
			return
		}
		complete := c.total >= b.storage.Replication
		if complete && !m.worthMoving(b, &c) {
			return
		}
		target, rank := m.nextTarget(b, &c)
		if target == nil || complete && rank+1 >= c.fullest() {
			return
		}
		if c.at(target.site).coming > 0 && b.liveAt(target.site) == 0 {
			return // a block crosses into a site once, and fans out when it is there
		}
		m.copyTo(target, b)
		c.sites, c.total = with(c.sites, tally{site: target.site, coming: 1}), c.total+1
	}
}

// worthMoving reports whether a block that has its count should get one more replica, for a better spread.
func (m *Map) worthMoving(b *block, c *census) bool {
	if len(b.incoming) > 0 || c.even() {
		return false
	}
	exposed := b.storage.GridOnly && len(c.sites) < min(safeCopies, b.storage.Replication)
	return exposed || c.total == b.storage.Replication && m.mayShed(b, c.live+1, c.homes)
}

// mayShed reports whether a block with so many live replicas is still safe with one grid replica fewer.
func (m *Map) mayShed(b *block, live, homes int) bool {
	if b.storage.GridOnly {
		return live > min(safeCopies, b.storage.Replication)
	}
	return homes >= m.majority() || live > safeCopies
}

// trim drops surplus replicas: a sixth site's if they can all go, and otherwise from the sites that have most.
func (m *Map) trim(b *block) {
	for c := b.count(nil); c.live > b.storage.Replication && len(b.incoming) == 0 && m.mayShed(b, c.live, c.homes); c = b.count(nil) {
		var worst *node
		var worstScore float64
		sites := b.liveSites(&c)
		for _, n := range b.replicas {
			if n.site == nil || n.state != api.Live || b.brought && b.liveAt(n.site) == 1 {
				continue
			}
			// The site's count comes first; the rest is below 8.
			crowd := b.liveAt(n.site)
			if sites > maxSites && crowd <= c.live-b.storage.Replication {
				crowd = 2*c.live - crowd
			}
			score := 8*float64(crowd) + min(b.cost(n), 3)
			if n == b.leaving {
				score += 4
			}
			if worst == nil || score > worstScore {
				worst, worstScore = n, score
			}
		}
		if worst == nil {
			return
		}
		m.drop(worst, b)
	}
}

func (m *Map) copyTo(n *node, b *block) {
	n.incoming[b.ID], n.used, b.incoming = b, n.used+b.Size, append(b.incoming, n)
	m.countCopy(b, 1)
	m.dropping = nil
	m.plan.Orders = append(m.plan.Orders, Order{n.ID, api.Order{Copy: &api.Located{Block: b.Block, Replicas: m.nearest(b, n.Node)}}})
}
