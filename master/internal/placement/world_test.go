package placement_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/placement"
)

const (
	blockSize = 1 << 20
	largeDisk = 1000 * blockSize
)

var (
	withHome = api.Storage{Replication: 10}
	gridOnly = api.Storage{Replication: 10, GridOnly: true}
)

// A world is a cluster in memory. It feeds a map its events as the leader does, and keeps books of its own, against
// which it checks every order.
type world struct {
	t      *testing.T
	seed   uint64
	random *rand.Rand
	places *placement.Map
	events int

	settled   bool
	balancing bool
	harried   bool // the map is allowed little work, and only at ticks
	masters   []*node
	pilots    []*node
	sites     map[string][]*node
	nodes     map[api.NodeID]*node
	blocks    []*block
	byID      map[api.BlockID]*block
	transfers []*transfer
	serial    uint64
}

type node struct {
	api.Node
	host       string
	state      api.NodeState // as the leader sees it
	disk, used int64
	crowded    bool
	freed      int      // the event at which it last dropped a block
	files      []*block // on its disk, whether the leader knows or not
}

type block struct {
	api.Block
	storage           api.Storage
	holders, fetchers []*node // as the leader knows them
	refusers          []*node
	fresh, removed    bool
	awaited           bool
	verdict           *api.Error
}

type transfer struct {
	block *block
	to    *node
	from  []api.Node
}

func (n *node) isHome() bool   { return n.Site == api.HomeSite }
func (n *node) readable() bool { return n.state == api.Live || n.state == api.Draining }

func without[T comparable](list []T, item T) []T {
	if i := slices.Index(list, item); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

func newWorld(t *testing.T, seed uint64, masters int, homeDisk int64) *world {
	w := &world{
		t: t, seed: seed, random: rand.New(rand.NewPCG(seed, 1)), places: placement.New(seed),
		sites: map[string][]*node{}, nodes: map[api.NodeID]*node{}, byID: map[api.BlockID]*block{},
	}
	w.places.SetMasters(masters)
	for range masters {
		w.add(api.HomeSite, "", homeDisk)
	}
	w.settle()
	return w
}

func (w *world) failf(format string, args ...any) {
	w.t.Helper()
	w.t.Fatalf("seed %d, event %d: %s", w.seed, w.events, fmt.Sprintf(format, args...))
}

// step ends an event, and carries out what follows from it.
func (w *world) step() {
	if w.events++; !w.harried {
		w.places.Pace()
	}
	plan := w.places.Plan()
	for _, order := range plan.Orders {
		n := w.nodes[order.To]
		if order.Copy != nil {
			b := w.byID[order.Copy.Block.ID]
			w.checkCopy(b, n, order.Copy.Replicas)
			b.fetchers, n.used = append(b.fetchers, n), n.used+b.Size
			w.transfers = append(w.transfers, &transfer{b, n, order.Copy.Replicas})
		}
		for _, id := range order.Drops {
			b := w.byID[id]
			w.checkDrop(b, n)
			w.forget(b, n)
			if n.readable() {
				n.files = without(n.files, b)
			}
		}
	}
	for _, verdict := range plan.Verdicts {
		b := w.byID[verdict.Block]
		w.checkVerdict(b, verdict.Error)
		b.awaited, b.verdict = false, verdict.Error
	}
}

func (w *world) forget(b *block, n *node) {
	b.holders, n.used, n.freed = without(b.holders, n), n.used-b.Size, w.events
}

func (w *world) stopFetching(b *block, n *node) {
	if slices.Contains(b.fetchers, n) {
		b.fetchers, n.used = without(b.fetchers, n), n.used-b.Size
	}
}

// add starts a node. An empty host is one of its own.
func (w *world) add(site, host string, disk int64) *node {
	w.serial++
	n := &node{ID: api.NodeID(fmt.Sprint(site, "-", w.serial)), Site: site, host: host, disk: disk, state: api.Dead}
	if host == "" {
		n.host = string(n.ID)
	}
	if w.nodes[n.ID] = n; n.isHome() {
		w.masters = append(w.masters, n)
	} else {
		w.pilots, w.sites[site] = append(w.pilots, n), append(w.sites[site], n)
	}
	w.join(n)
	return n
}

// join has a node say hello, with all that is on its disk.
func (w *world) join(n *node) {
	w.unlist(n)
	n.state, n.crowded = api.Live, false
	w.places.Join(n.Node, n.host, n.disk)
	n.files = slices.DeleteFunc(n.files, func(b *block) bool { return b.removed })
	for _, b := range n.files {
		w.stored(b, n)
	}
	w.step()
}

func (w *world) stored(b *block, n *node) {
	if w.stopFetching(b, n); !slices.Contains(b.holders, n) {
		b.holders, n.used = append(b.holders, n), n.used+b.Size
	}
	w.places.Stored(n.ID, api.Held{ID: b.ID, Size: b.Size})
}

func (w *world) abandonCopies(n *node) {
	for _, copying := range w.transfers {
		if copying.to == n {
			w.stopFetching(copying.block, n)
		}
	}
}

func (w *world) unlist(n *node) {
	w.abandonCopies(n)
	for _, b := range n.files {
		b.holders = without(b.holders, n)
	}
	n.used = 0
}

func (w *world) demote(n *node, state api.NodeState) {
	n.state = state
	w.abandonCopies(n)
	w.places.Demote(n.ID, state)
	w.step()
}

// bury declares a node dead. It may yet return.
func (w *world) bury(n *node) {
	n.state = api.Dead
	w.unlist(n)
	w.places.Leave(n.ID)
	w.step()
}

func (w *world) kill(n *node) {
	w.bury(n)
	n.files = nil
	w.pilots, w.sites[n.Site] = without(w.pilots, n), without(w.sites[n.Site], n)
}

// write starts a block. It fails if no node can take it.
func (w *world) write(storage api.Storage, size int64) (*block, error) {
	holder, err := w.places.FirstHolder(size, storage.GridOnly, nil)
	if err != nil {
		return nil, err
	}
	n := w.nodes[holder.ID]
	if n.state != api.Live || n.isHome() == storage.GridOnly {
		w.failf("a writer of %+v is sent to %s, which is %s", storage, n.ID, n.state)
	}
	return w.writeOn(n, storage, size), nil
}

func (w *world) writeOn(n *node, storage api.Storage, size int64) *block {
	w.serial++
	b := &block{ID: api.BlockID{Lease: 1, Serial: w.serial}, Size: size, storage: storage, fresh: true, awaited: true}
	w.blocks, w.byID[b.ID], n.files = append(w.blocks, b), b, append(n.files, b)
	w.stored(b, n)
	w.places.Await(b.Block, storage)
	w.step()
	return b
}

func (w *world) remove(b *block) {
	b.removed, w.blocks = true, without(w.blocks, b)
	for len(b.fetchers) > 0 {
		b.fetchers[0].freed = w.events + 1
		w.stopFetching(b, b.fetchers[0])
	}
	w.places.Forget(b.ID)
	if w.step(); len(b.holders) > 0 {
		w.failf("%v was removed, but %s was not told to drop it", b.ID, b.holders[0].ID)
	}
}

func (w *world) damage(b *block, n *node) {
	w.forget(b, n)
	n.files = without(n.files, b)
	w.places.Damaged(n.ID, b.ID)
	w.step()
}

// finish ends a transfer, with the given failure unless that is nil.
func (w *world) finish(index int, failure *api.Error) {
	b, n, from := w.transfers[index].block, w.transfers[index].to, w.transfers[index].from
	last := len(w.transfers) - 1
	w.transfers[index], w.transfers = w.transfers[last], w.transfers[:last]
	if failure == nil && !slices.ContainsFunc(from, func(source api.Node) bool { return slices.Contains(b.holders, w.nodes[source.ID]) }) {
		failure = api.Errorf(api.Unavailable, "no source answered")
	}
	switch {
	case b.removed || n.state == api.Dead:
		return
	case failure != nil:
		w.stopFetching(b, n)
		b.refusers = append(b.refusers, n)
		w.places.CopyFailed(n.ID, api.CopyFailure{Block: b.ID, Error: failure})
	default:
		if !slices.Contains(n.files, b) {
			n.files = append(n.files, b)
		}
		if n.readable() {
			w.stored(b, n)
		}
	}
	w.step()
}

func (w *world) makeRoom(n *node) bool {
	n.crowded = true
	made := w.places.MakeRoom(n.ID)
	w.step()
	return made
}

func (w *world) reopen() {
	for _, n := range w.pilots {
		n.crowded = false
	}
	w.places.Reopen()
	w.step()
}

func (w *world) balance() (more bool) {
	w.balancing = true
	more = w.places.Balance()
	w.step()
	w.balancing = false
	return more
}

func (w *world) tick() {
	w.places.Tick()
	w.step()
}

func (w *world) settle() {
	w.settled = true
	w.places.Settle()
	w.step()
}

func (w *world) harry() {
	w.harried = true
	w.places.SetPace(10)
}

// changeLeader starts a map that knows the acknowledged blocks, and no node.
func (w *world) changeLeader() {
	w.places, w.settled, w.transfers = placement.New(w.random.Uint64()), false, nil
	w.places.SetMasters(len(w.masters))
	if w.harried {
		w.harry()
	}
	for _, n := range slices.Concat(w.masters, w.pilots) {
		n.state, n.used = api.Dead, 0
	}
	w.blocks = slices.DeleteFunc(w.blocks, func(b *block) bool {
		b.holders, b.fetchers, b.fresh, b.removed = nil, nil, false, b.awaited
		return b.removed
	})
	for _, b := range w.blocks {
		w.places.Keep(b.Block, b.storage)
	}
	w.step()
}

// quiesce lets copies succeed and time pass until nothing more is ordered.
func (w *world) quiesce() {
	limit := w.events + 100*(len(w.blocks)+10)
	for quiet := 0; quiet < 2; quiet++ {
		for w.tick(); len(w.transfers) > 0 || w.places.Behind(); quiet = 0 {
			if len(w.transfers) > 0 {
				w.finish(w.random.IntN(len(w.transfers)), nil)
			} else {
				w.places.Pace()
				w.step()
			}
			if w.events > limit {
				w.failf("the copying does not end")
			}
		}
	}
}
