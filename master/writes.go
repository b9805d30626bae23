package master

import (
	"errors"
	"slices"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/state"
)

// A client opens a lease. For each block, or batch of small ones, it asks where to send it, sends it, and waits until it is safe.
// Then it commits the files that the blocks make up.
func (s *server) routeWrites() {
	s.route(api.OpenLease, (*leader).openLease)
	s.route(api.RenewLease, func(l *leader, _ call, id api.LeaseID) (api.None, error) { return api.None{}, l.touchLease(id) })
	s.route(api.PlaceBlock, (*leader).placeBlock)
	s.route(api.SecureBlock, (*leader).secureBlock)
	s.route(api.Offload, (*leader).offload)
	s.route(api.Commit, (*leader).commit)
	s.routeCommand(api.CloseLease, func(id api.LeaseID) state.Command { return state.Command{CloseLease: id} })
}

func (l *leader) touchLease(id api.LeaseID) error {
	return l.view(func() error {
		err := l.state.CheckLease(id)
		if err == nil {
			l.renew(id)
		}
		return err
	})
}

// excused turns a lack of pilots into a wait, if they have yet to report to a new leader or can be asked for.
func (l *leader) excused(onPilots bool, err error) error {
	if err != nil && onPilots && l.view(func() bool { return !l.settled }) {
		return errRollCall
	}
	if err != nil && onPilots && l.summon() {
		return api.Errorf(api.Pending, "waiting for pilots with room for data that has no home copy; see `hog grid status`")
	}
	return err
}

func (l *leader) openLease(c call, request api.WriteRequest) (api.Lease, error) {
	storage, err := l.view(func() settings { return l.settings }).complete(request.Storage)
	if err != nil {
		return api.Lease{}, err
	}
	if request.Size > 0 {
		if err := l.view(func() error { return l.places.CheckRoom(request.Size, storage.GridOnly) }); err != nil {
			return api.Lease{}, l.excused(storage.GridOnly, err)
		}
	}
	reply, err := l.propose(c.RequestID, state.Command{OpenLease: true})
	if err == nil {
		err = l.touchLease(reply.Lease)
	}
	return api.Lease{ID: reply.Lease, Storage: storage, Term: leaseTerm}, err
}

func (l *leader) placeBlock(_ call, request api.PlaceRequest) (holder api.Node, err error) {
	if err := l.touchLease(request.Lease.ID); err != nil {
		return holder, err
	}
	gridOnly := request.Lease.Storage.GridOnly
	holder = l.view(func() (holder api.Node) {
		holder, err = l.places.FirstHolder(request.Size, gridOnly, request.Avoid)
		return holder
	})
	return holder, l.excused(gridOnly, err)
}

func (l *leader) secureBlock(_ call, request api.SecureRequest) (api.None, error) {
	if request.Holder != "" {
		l.locked(func() { l.heldBy(request.Holder, request.Blocks) })
	}
	return api.None{}, l.awaitSafe(request.Lease, request.Blocks)
}

func (l *leader) awaitSafe(lease api.Lease, blocks []api.Block) error {
	storage, err := settings{}.complete(lease.Storage)
	if err != nil {
		return err
	}
	if err := l.touchLease(lease.ID); err != nil {
		return err
	}
	var s *securing
	l.locked(func() { s = l.secure(blocks, storage) })
	if err = s.wait(l.ctx); errors.Is(err, api.Pending) {
		return l.view(func() error { return l.whyUnsafe(blocks) })
	}
	return err
}

func (l *leader) commit(c call, request api.CommitRequest) (api.None, error) {
	// A block that was safe an hour ago may not be now, and this is the moment of the promise.
	if !l.state.Answered(c.RequestID) {
		var blocks []api.Block
		for _, file := range request.Files {
			blocks = append(blocks, file.Blocks...)
		}
		err := l.awaitSafe(request.Lease, blocks)
		if errors.Is(err, api.Lost) && l.view(func() bool { return l.mayReturn(blocks) }) {
			err = api.Errorf(api.Pending, "waiting for the holders of new blocks to come back")
		}
		if err != nil && !l.state.Answered(c.RequestID) {
			return api.None{}, err
		}
	}
	_, err := l.propose(c.RequestID, state.Command{Create: &state.CreateFiles{
		Lease: request.Lease.ID, Storage: request.Lease.Storage, Files: request.Files, Overwrite: request.Overwrite, Close: request.Close,
	}})
	return api.None{}, err
}

// mayReturn reports whether each of blocks has a holder that is only suspect, or that may not have reported yet.
func (l *leader) mayReturn(blocks []api.Block) bool {
	return !slices.ContainsFunc(blocks, func(b api.Block) bool { return l.lost(b.ID) })
}
