// Package placement knows where every replica is, and decides which to copy and which to drop. It is pure:
// events go in through its methods, and [Map.Plan] hands back what is to be done.
//
// Writing and repair are one mechanism. A new block starts with one replica, which is the same as having lost
// the others.
package placement

import (
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/hog-grid/hog/internal/api"
)

const (
	// maxSites bounds how often a block crosses the wide area.
	maxSites = 5
	// safeCopies is how many sites a block needs without a home copy, and the count below which repair is urgent.
	safeCopies = 3
	// replicasGrowth takes a list of replicas to its usual length in two steps.
	replicasGrowth = 6
)

// A Map is the replicas of all blocks.
type Map struct {
	// Busy makes repair that is not urgent yield to jobs.
	Busy bool

	masters     int
	nodes       map[api.NodeID]*node
	homes       []*node
	sites       []*site
	blocks      map[api.BlockID]*block
	random      *rand.Rand
	batchSource rand.PCG
	holding     bool // a new leader has not yet heard from every node

	queues    [safeCopies + 1][]*block // by urgency
	lacking   []*block                 // short of their goal, and stuck until the pool changes
	changed   bool                     // there may be new room since lacking was last looked at
	largest   int64                    // block: a node with room for it has kept no block waiting
	refused   []*block                 // since the last tick
	brought   []*block
	unjudged  []*block // awaited, and touched since the last plan
	headStart headStart
	plan      Plan
	dropping  map[*node]int // each node's order to drop, of those in the plan since its last copy
	// These count the copies under way: those of large blocks, and the pages of small ones.
	copying, copyingPages int

	perPace, allowance int
	reviews            []*node  // whose blocks have yet to be looked at
	retries            []*block // that were lacking, and have yet to be looked at
	forgotten          int      // of those that are lacking
}

type site struct {
	name  string
	salt  uint64
	nodes []*node
}

type node struct {
	api.Node
	host       string
	site       *site // nil at home
	state      api.NodeState
	disk, used int64 // used counts the copies under way
	gridOnly   int   // how many of its blocks are
	closed     bool  // to new replicas
	crowded    bool  // a task has run out of disk here
	incoming   map[api.BlockID]*block
	// blocks may also list some that the node no longer holds, and some twice. It is only ever appended to or replaced.
	blocks     []*block
	held       int
	unreviewed []*block
}

func (n *node) dead() bool { return n.state == api.Dead }

// holdings returns the node's blocks, in the order in which it got them.
func (n *node) holdings() []*block {
	if len(n.blocks) != n.held {
		all := n.blocks
		n.blocks = make([]*block, 0, n.held)
		for _, b := range all {
			if !b.listed && b.isOn(n) {
				n.blocks, b.listed = append(n.blocks, b), true
			}
		}
		for _, b := range n.blocks {
			b.listed = false
		}
	}
	return n.blocks
}

type block struct {
	api.Block
	storage  api.Storage // zero until the block is kept: its writer may yet give it up
	replicas []*node     // which may be dead, until the block is next touched
	incoming []*node
	refusals []refusal // since the last tick
	trouble  *api.Error
	leaving  *node // the replica to trim, for balance

	queued    uint8 // 1 more than its urgency
	lacking   bool
	brought   bool // it stays at every site that it has been brought to
	fresh     bool // written under this leader, so it knows all the replicas
	awaited   bool
	homeFirst bool // it is in the head start
	listed    bool // for the moment in which a node's list is rebuilt
}

func (b *block) isOn(n *node) bool { return slices.Contains(b.replicas, n) }

func (b *block) countGridOnly() int {
	if b.storage.GridOnly {
		return 1
	}
	return 0
}

type refusal struct {
	node  *node
	cause *api.Error
}

// A Plan is what is to be done.
type Plan struct {
	Orders   []Order
	Verdicts []Verdict
}

// An Order is an order with its addressee.
type Order struct {
	To api.NodeID
	api.Order
}

// A Verdict ends the wait for a block. Without an error, the block is safe.
type Verdict struct {
	Block api.BlockID
	Error *api.Error
}

// New returns a map that repairs and trims nothing until [Map.Settle].
func New(seed uint64) *Map {
	return &Map{
		masters: 1, holding: true, random: rand.New(rand.NewPCG(seed, 0)),
		nodes: map[api.NodeID]*node{}, blocks: map[api.BlockID]*block{}, perPace: workPerPace, allowance: workPerPace,
	}
}

// SetMasters says how many there are, reachable or not. A block is home once a majority of them hold it.
func (m *Map) SetMasters(count int) {
	m.masters, m.changed = count, true
	for _, n := range m.homes {
		m.review(n)
	}
}

// Hold stops repairing and trimming again.
func (m *Map) Hold() { m.holding = true }

// Settle says that every node that is coming back has had the time to.
func (m *Map) Settle() { m.holding, m.changed = false, true }

// Join adds a live node that holds nothing, in place of any of the same ID.
func (m *Map) Join(who api.Node, host string, disk int64) {
	m.Leave(who.ID)
	n := &node{Node: who, host: host, state: api.Live, disk: disk, incoming: map[api.BlockID]*block{}}
	m.nodes[n.ID], m.changed = n, true
	if who.Site == api.HomeSite {
		m.homes = append(m.homes, n)
		return
	}
	i := slices.IndexFunc(m.sites, func(s *site) bool { return s.name == who.Site })
	if i < 0 {
		i, m.sites = len(m.sites), append(m.sites, &site{name: who.Site, salt: m.random.Uint64()})
	}
	n.site = m.sites[i]
	n.site.nodes = append(n.site.nodes, n)
}

// Resize says how much disk a node has now.
func (m *Map) Resize(id api.NodeID, disk int64) {
	if n := m.nodes[id]; n != nil {
		n.disk, m.changed = disk, true
	}
}

// Close sends a node no more replicas. Those that it has still count.
func (m *Map) Close(id api.NodeID) {
	if n := m.nodes[id]; n != nil {
		n.closed = true
	}
}

// Demote marks a node as draining or suspect. Either way it takes no more replicas.
func (m *Map) Demote(id api.NodeID, state api.NodeState) {
	n := m.nodes[id]
	if n == nil {
		return
	}
	n.state = state
	for _, b := range inOrder(n.incoming) {
		m.endCopy(n, b)
		m.touch(b)
	}
	m.review(n)
}

// Leave forgets a node and its replicas.
func (m *Map) Leave(id api.NodeID) {
	n := m.nodes[id]
	if n == nil {
		return
	}
	m.Demote(id, api.Dead)
	delete(m.nodes, id)
	if n.site == nil {
		m.homes = without(m.homes, n)
	} else if n.site.nodes = without(n.site.nodes, n); len(n.site.nodes) == 0 {
		m.sites = without(m.sites, n.site)
	}
}

func (m *Map) track(id api.BlockID, size int64) *block {
	b := m.blocks[id]
	if b == nil {
		b = &block{ID: id, Size: size}
		m.blocks[id] = b
	}
	return b
}

// Stored records a replica.
func (m *Map) Stored(id api.NodeID, held api.Held) {
	n := m.nodes[id]
	if n == nil {
		return
	}
	b := m.track(held.ID, held.Size)
	if b.isOn(n) {
		return
	}
	m.endCopy(n, b)
	if b.dropDead(); len(b.replicas) == cap(b.replicas) { // doubling would waste a third
		b.replicas = append(make([]*node, 0, len(b.replicas)+replicasGrowth), b.replicas...)
	}
	n.blocks, n.held, n.used, b.replicas = append(n.blocks, b), n.held+1, n.used+b.Size, append(b.replicas, n)
	n.gridOnly += b.countGridOnly()
	m.touch(b)
}

// Damaged records that a node no longer has a good replica.
func (m *Map) Damaged(id api.NodeID, block api.BlockID) {
	if n, b := m.nodes[id], m.blocks[block]; b != nil && b.isOn(n) {
		m.forgetReplica(n, b)
		m.touch(b)
	}
}

// CopyFailed records that a node could not take a replica. It is not asked again before the next tick.
func (m *Map) CopyFailed(id api.NodeID, failure api.CopyFailure) {
	if n := m.nodes[id]; n != nil && n.incoming[failure.Block] != nil {
		b := n.incoming[failure.Block]
		m.noteFreeing(n)
		m.endCopy(n, b)
		b.refusals, b.trouble, m.refused = append(b.refusals, refusal{n, failure.Error}), failure.Error, append(m.refused, b)
		m.touch(b)
	}
}

// Keep says how a block is to be stored.
func (m *Map) Keep(info api.Block, storage api.Storage) {
	b := m.track(info.ID, info.Size)
	oldSize, oldCount := b.Size, b.countGridOnly()
	b.Block, b.storage, m.largest = info, storage, max(m.largest, info.Size)
	for _, n := range b.replicas {
		n.used += b.Size - oldSize // a file that was cut short gave a wrong size
		n.gridOnly += b.countGridOnly() - oldCount
	}
	m.touch(b)
}

// Await is Keep for a new block, which then gets a [Verdict].
func (m *Map) Await(info api.Block, storage api.Storage) {
	b := m.track(info.ID, info.Size)
	b.awaited, b.fresh = true, true
	m.Keep(info, storage)
	m.giveHomeHeadStart(b)
}

// Forget drops every replica of a block.
func (m *Map) Forget(id api.BlockID) {
	b := m.blocks[id]
	if b == nil {
		return
	}
	for len(b.incoming) > 0 {
		m.noteFreeing(b.incoming[0])
		m.endCopy(b.incoming[0], b) // it is dropped when it is reported
	}
	for b.dropDead(); len(b.replicas) > 0; {
		m.drop(b.replicas[0], b)
	}
	m.pronounce(b, api.Errorf(api.Lost, "the block was given up"))
	if b.storage, b.replicas = (api.Storage{}), nil; b.lacking {
		m.forgotten++
	}
	delete(m.blocks, id)
}

func (m *Map) endCopy(n *node, b *block) {
	if slices.Contains(b.incoming, n) {
		delete(n.incoming, b.ID)
		m.countCopy(b, -1)
		if n.used, b.incoming = n.used-b.Size, without(b.incoming, n); len(b.incoming) == 0 {
			b.incoming = nil
		}
	}
}

// noteFreeing is for a node that is about to have more room, which blocks may have been waiting for.
func (m *Map) noteFreeing(n *node) {
	m.changed = m.changed || n.state == api.Live && n.room(false) < m.largest
}

func (m *Map) forgetReplica(n *node, b *block) {
	m.noteFreeing(n)
	n.gridOnly -= b.countGridOnly()
	n.held, n.used, b.replicas = n.held-1, n.used-b.Size, without(b.replicas, n)
	if b.leaving == n {
		b.leaving = nil
	}
	if n.held < len(n.blocks)/4 {
		n.holdings()
	}
}

func (m *Map) drop(n *node, b *block) {
	m.forgetReplica(n, b)
	i, begun := m.dropping[n]
	if !begun || len(m.plan.Orders[i].Drops) == api.BatchBlocks {
		if m.dropping == nil {
			m.dropping = map[*node]int{}
		}
		i, m.dropping[n], m.plan.Orders = len(m.plan.Orders), len(m.plan.Orders), append(m.plan.Orders, Order{To: n.ID})
	}
	m.plan.Orders[i].Drops = append(m.plan.Orders[i].Drops, b.ID)
}

func without[T comparable](list []T, item T) []T {
	return slices.DeleteFunc(list, func(other T) bool { return other == item })
}

// inOrder lists blocks in a fixed order, so that a seed decides every plan.
func inOrder(blocks map[api.BlockID]*block) []*block {
	return slices.SortedFunc(maps.Values(blocks), func(a, b *block) int { return a.ID.Compare(b.ID) })
}

// Discard drops a block unless it has been kept.
func (m *Map) Discard(id api.BlockID) {
	if b := m.blocks[id]; b != nil && b.storage.Replication == 0 {
		m.Forget(id)
	}
}
