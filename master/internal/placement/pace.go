package placement

import (
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

// The leader calls under its one lock, and a storm can touch millions of replicas. So the work that grows with
// them is done in pieces: each [Map.Pace] allows some more, and [Map.Plan] spends it, most urgent first.
const (
	workPerPace = 40_000 // in looks at a block
	tendingWork = 6
)

// Pace allows another piece of work. Call it about ten times a second.
func (m *Map) Pace() {
	m.allowance = m.perPace
	m.headStart.pacesLeft--
}

// Behind reports whether there is work that waits for [Map.Pace].
func (m *Map) Behind() bool {
	return len(m.reviews)+len(m.retries) > 0 || m.allowance <= 0
}

// Tick lets blocks that were refused try again and, if the pool has changed, those that were stuck. Call it about
// once a second.
func (m *Map) Tick() {
	m.Pace()
	refused := m.refused
	m.refused = nil
	for _, b := range refused {
		b.refusals = nil
		m.touch(b)
	}
	if len(m.retries) == 0 && (m.changed || m.forgotten > len(m.lacking)/2) {
		m.retries, m.lacking, m.changed, m.forgotten = m.lacking, nil, false, 0
	}
}

// review has all the blocks of a node looked at again.
func (m *Map) review(n *node) {
	if len(n.unreviewed) == 0 && len(n.blocks) > 0 {
		m.reviews = append(m.reviews, n)
	}
	n.unreviewed = n.blocks
}

func (m *Map) catchUpOnReviews() {
	for len(m.reviews) > 0 && m.allowance > 0 {
		n := m.reviews[0]
		for _, b := range m.afford(&n.unreviewed) {
			m.touch(b)
		}
		if len(n.unreviewed) == 0 {
			m.reviews = rest(m.reviews, 1)
		}
	}
}

// afford takes some blocks off a list, as far as the allowance pays for them.
func (m *Map) afford(list *[]*block) (blocks []*block) {
	count := min(len(*list), m.allowance, api.BatchBlocks)
	blocks, *list, m.allowance = (*list)[:count], rest(*list, count), m.allowance-count
	return blocks
}

// rest lets go of a list's memory at its end.
func rest[T any](list []T, from int) []T {
	if from == len(list) {
		return nil
	}
	return list[from:]
}

// dropDead takes the nodes that have left off a block's list.
func (b *block) dropDead() {
	b.replicas = slices.DeleteFunc(b.replicas, (*node).dead)
	if b.leaving != nil && b.leaving.dead() {
		b.leaving = nil
	}
}
