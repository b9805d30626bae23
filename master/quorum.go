package master

import (
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
)

func (l *leader) addMaster(c call, address string) (api.None, error) {
	// A voter that cannot be reached would leave a cluster of one without a majority.
	joiner := api.Node{ID: c.ID, Addr: address}
	conn, err := l.mesh.Dial(c.ctx, joiner, mesh.Raft)
	if err != nil {
		return api.None{}, api.Errorf(api.Invalid, "the leader cannot reach this master at %s: %v", address, err)
	}
	conn.Close()
	err = l.log.addMaster(joiner)
	l.locked(l.refreshMasters)
	return api.None{}, err
}

func (l *leader) refreshMasters() {
	masters := l.log.masters()
	l.places.SetMasters(len(masters))
	l.broadcast(api.Order{Masters: masters})
}

func (l *leader) removeMaster(_ call, id api.NodeID) (api.None, error) {
	if err := l.view(func() error { return l.checkRemovable(id) }); err != nil {
		return api.None{}, err
	}
	if err := l.log.removeMaster(id); err != nil {
		return api.None{}, err
	}
	l.locked(func() {
		l.refreshMasters()
		if m := l.members[id]; m != nil {
			l.send(id, api.Order{Dismiss: true})
			m.state = api.Dead // its link stays open until it has heard
			l.places.Leave(id)
		}
	})
	return api.None{}, nil
}

func (l *leader) checkRemovable(id api.NodeID) error {
	masters := l.log.masters()
	others := slices.DeleteFunc(slices.Clone(masters), func(n api.Node) bool { return n.ID == id })
	up := 0
	for _, n := range others {
		if m := l.members[n.ID]; m != nil && m.connected() {
			up++
		}
	}
	switch tooFew := up <= len(others)/2; {
	case len(others) == len(masters):
		return api.Errorf(api.NotFound, "there is no master %q; `hog status` lists those that there are", id)
	case len(others) == 0:
		return api.Errorf(api.Invalid, "%s is the only master", id)
	case l.now < schedulingGrace && up < len(others):
		return api.Errorf(api.Pending, "waiting for the masters to report to the new leader")
	case tooFew:
		return api.Errorf(api.Invalid, "only %d of the %d other masters are up, which is not a majority", up, len(others))
	case l.places.Needed(id):
		return api.Errorf(api.Pending, "waiting for the other masters to copy the blocks that %s has", id)
	}
	return nil
}
