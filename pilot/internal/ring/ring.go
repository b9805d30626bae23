// Package ring is a pilot's part in its site's gossip ring. The ring only tells the master whom it misses; the
// master has the last word.
package ring

import (
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/logging"
)

// A Ring is one member's view of the ring.
type Ring struct {
	list    *memberlist.Memberlist
	self    api.NodeID
	addr    atomic.Pointer[string]
	members atomic.Int64
	changed atomic.Bool // since it was last announced
	report  func(api.Report)
}

// Start starts a ring of one, encrypted with the site's key. It listens on bind, which is empty for every address.
func Start(self api.NodeID, bind string, advertise netip.Addr, key []byte, report func(api.Report), logger *slog.Logger) (r *Ring, err error) {
	r = &Ring{self: self, report: report}
	config := memberlist.DefaultLANConfig()
	config.Name, config.SecretKey, config.Events = string(self), key, r
	// A false alarm costs nothing while the master still hears the pilot, so the ring can afford to be quick.
	config.SuspicionMult, config.SuspicionMaxTimeoutMult = 1, 1
	// News rides on the probes alone, so a pilot sends two packets a second however many others come and go. It need not
	// spread quickly: the first member to miss another tells the master.
	config.GossipInterval, config.RetransmitMult = 0, 2
	// Overloaded hosts miss each other. With one helper, and one or two items of news a packet, that adds little to their load.
	config.UDPBufferSize, config.IndirectChecks = 256, 1
	config.EnableCompression = false
	config.Logger = logging.ForGossip(logger)
	transport, err := listen(bind)
	if err != nil {
		return nil, err
	}
	config.Transport, config.AdvertiseAddr, config.AdvertisePort = transport, advertise.WithZone("").String(), int(transport.address().Port())
	if r.list, err = memberlist.Create(config); err != nil {
		_ = transport.Shutdown() // memberlist may have done so
		return nil, err
	}
	r.addr.Store(new(r.list.LocalNode().Address()))
	return r, nil
}

// Announce tells the master where this member listens, and how many it sees.
func (r *Ring) Announce() {
	if addr := r.addr.Load(); addr != nil {
		r.report(api.Report{Ring: &api.RingView{Addr: *addr, Members: int(r.members.Load())}})
	}
}

// count notes a change of size. The master hears of all that come within a heartbeat at once.
func (r *Ring) count(change int64) {
	if r.members.Add(change); !r.changed.Swap(true) {
		time.AfterFunc(api.Heartbeat, func() {
			r.changed.Store(false)
			r.Announce()
		})
	}
}

// Join meets some members in the background. If it fails, the master sends others.
func (r *Ring) Join(seeds []string) {
	go func() { _, _ = r.list.Join(seeds) }()
}

// Leave stops. The others notice by themselves.
func (r *Ring) Leave() { _ = r.list.Shutdown() }

// NotifyJoin is called by memberlist, under its lock.
func (r *Ring) NotifyJoin(*memberlist.Node) {
	r.count(1)
}

// NotifyLeave is called by memberlist, under its lock.
func (r *Ring) NotifyLeave(n *memberlist.Node) {
	if api.NodeID(n.Name) != r.self {
		r.report(api.Report{Missed: api.NodeID(n.Name)})
		r.count(-1)
	}
}

// NotifyUpdate is called by memberlist.
func (r *Ring) NotifyUpdate(*memberlist.Node) {}
