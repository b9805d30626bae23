package placement

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/units"
)

// These bound the search in a large pool. The emptiest of a few is nearly as good as of all.
const (
	sitesTried      = 3
	candidatesTried = 4 // at each site, of those on a host that has no replica
)

func (n *node) fill() float64 { return float64(n.used) / float64(max(1, n.disk)) }

func (b *block) mayGoTo(n *node, vital bool) bool {
	return n.state == api.Live && !n.closed && n.room(vital) >= b.Size && !b.isOn(n) && !slices.Contains(b.incoming, n) &&
		!slices.ContainsFunc(b.refusals, func(r refusal) bool { return r.node == n })
}

func (b *block) sharesHost(n *node) bool {
	sameHost := func(other *node) bool {
		return other != n && !other.dead() && other.site == n.site && other.host == n.host
	}
	return slices.ContainsFunc(b.replicas, sameHost) || slices.ContainsFunc(b.incoming, sameHost)
}

// cost ranks the nodes for a replica: one on a host of its own first, and then the emptiest. A small block does not
// go by that, which would part it from its batch.
func (b *block) cost(n *node) (cost float64) {
	if !api.IsSmall(b.Size) {
		cost = n.fill()
	}
	if b.sharesHost(n) {
		cost++
	}
	return cost
}

// dice returns the source of chance for a choice about b. The small blocks of a batch all get the same throws, so
// they stay together: they are copied and read in one call, and a task that takes many has them on its own node.
func (m *Map) dice(b *block, salt uint64) *rand.Rand {
	if !api.IsSmall(b.Size) {
		return m.random
	}
	m.batchSource.Seed(b.ID.Batch(), salt)
	return rand.New(&m.batchSource)
}

// A choice is the cheapest node so far.
type choice struct {
	node *node
	cost float64
}

func (c *choice) consider(other choice) {
	if other.node != nil && (c.node == nil || other.cost < c.cost) {
		*c = other
	}
}

func (m *Map) bestAt(s *site, b *block, vital bool) (best choice) {
	start := m.dice(b, s.salt).IntN(len(s.nodes))
	for i, tried := 0, 0; i < len(s.nodes) && tried < candidatesTried; i++ {
		if n := s.nodes[(start+i)%len(s.nodes)]; b.mayGoTo(n, vital) {
			cost := b.cost(n)
			if best.consider(choice{n, cost}); cost < 1 {
				tried++
			}
		}
	}
	return best
}

// bestAtNewSite returns a pilot at a site that is not in the census, or nil.
func (m *Map) bestAtNewSite(b *block, c *census, vital bool) *node {
	var best choice
	start := m.dice(b, 0).IntN(max(1, len(m.sites)))
	for i, tried := 0, 0; i < len(m.sites) && tried < sitesTried; i++ {
		if t := c.at(m.sites[(start+i)%len(m.sites)]); t.count() == 0 {
			if found := m.bestAt(t.site, b, vital); found.node != nil {
				best.consider(found)
				tried++
			}
		}
	}
	return best.node
}

// lastResort is the rank of a site beyond the five that a block has.
const lastResort = math.MaxInt / 2

// nextTarget returns the pilot for b's next replica, if there is one. Its rank is the number of replicas that
// its site has already.
func (m *Map) nextTarget(b *block, c *census) (target *node, rank int) {
	vital := b.storage.GridOnly && c.total < safeCopies
	if len(c.sites) < maxSites {
		if n := m.bestAtNewSite(b, c, b.storage.GridOnly && len(c.sites) < safeCopies); n != nil {
			return n, 0
		}
	}
	slices.SortStableFunc(c.sites, func(a, b tally) int { return cmp.Compare(a.count(), b.count()) })
	var best choice
	for _, t := range c.sites {
		if best.node != nil && t.count() > rank {
			break
		}
		best.consider(m.bestAt(t.site, b, vital))
		rank = t.count()
	}
	if best.node == nil && len(c.sites) >= maxSites {
		return m.bestAtNewSite(b, c, vital), lastResort
	}
	return best.node, rank
}

// FirstHolder returns the node that a writer should send a new block to.
func (m *Map) FirstHolder(size int64, gridOnly bool, avoid []api.NodeID) (api.Node, error) {
	b := &block{ID: api.BlockID{Serial: m.random.Uint64()}, Size: size, storage: api.Storage{GridOnly: gridOnly}}
	for _, id := range avoid {
		b.refusals = append(b.refusals, refusal{node: m.nodes[id]})
	}
	var best *node
	if gridOnly {
		best, _ = m.nextTarget(b, &census{})
	} else if i := slices.IndexFunc(m.homes, func(n *node) bool { return b.mayGoTo(n, true) }); i >= 0 {
		best = m.homes[i]
	}
	switch {
	case best != nil:
		return best.Node, nil
	case len(avoid) > 0:
		return m.FirstHolder(size, gridOnly, avoid[1:])
	}
	if err := m.CheckRoom(size, gridOnly); err != nil {
		return api.Node{}, err
	}
	return api.Node{}, api.Errorf(api.NoSpace, "no pilot's disk has room for a block of %s", units.Size(size))
}
