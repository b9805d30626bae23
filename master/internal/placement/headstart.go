package placement

import (
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

// A job waits for its output to be at home, and not for the other replicas. All come from the pilot that wrote it,
// so home has that pilot's link to itself at first. It is not for long, since a block with one copy is easily lost.
const headStartPaces = 50

// A headStart is the blocks that are being copied home before they are copied elsewhere.
type headStart struct {
	blocks    []*block
	pacesLeft int
}

func (m *Map) giveHomeHeadStart(b *block) {
	if b.storage.GridOnly || api.IsSmall(b.Size) || b.count(nil).homes > 0 {
		return
	}
	if len(m.headStart.blocks) == 0 {
		m.headStart.pacesLeft = headStartPaces
	}
	b.homeFirst, m.headStart.blocks = true, append(m.headStart.blocks, b)
}

// waitsForHome reports whether a block is to go nowhere else yet. A pilot that is leaving has no time for that.
func (b *block) waitsForHome() bool {
	return b.homeFirst && !slices.ContainsFunc(b.replicas, func(n *node) bool { return n.state != api.Live })
}

// checkHeadStart ends the head start once home has had its copies or its time, and reports whether it has.
func (m *Map) checkHeadStart() (ended bool) {
	busy := slices.ContainsFunc(m.homes, func(n *node) bool { return len(n.incoming) > 0 })
	if len(m.headStart.blocks) == 0 || busy && m.headStart.pacesLeft > 0 {
		return false
	}
	for _, b := range m.headStart.blocks {
		b.homeFirst = false
		m.touch(b)
	}
	m.headStart = headStart{}
	return true
}
