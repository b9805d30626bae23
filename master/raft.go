package master

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/logging"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	// electionTimeout outlasts a lost packet on a crowded link, and lets a client ride through a failover in under 5 s.
	electionTimeout = 800 * time.Millisecond
	raftTimeout     = 10 * time.Second
	// The log holds at most about twice this many entries.
	snapshotEntries = 4096
	snapshotsKept   = 2
)

// A raftLog is the consensus of a real cluster.
type raftLog struct {
	raft      *raft.Raft
	store     *logStore
	transport *raft.NetworkTransport
	self      api.Node
}

func voter(n api.Node) raft.Server {
	return raft.Server{ID: raft.ServerID(n.ID), Address: raft.ServerAddress(n.Locator())}
}

// openRaft starts Raft on the state in dir. fail is called if the log holds what this hog cannot apply.
func openRaft(dir string, m *mesh.Mesh, self api.Node, st *state.State, logger *slog.Logger, fail func(error)) (*raftLog, error) {
	config := raft.DefaultConfig()
	config.LocalID, config.Logger, config.BatchApplyCh = voter(self).ID, logging.ForRaft(logger), true
	config.HeartbeatTimeout, config.ElectionTimeout, config.LeaderLeaseTimeout = electionTimeout, electionTimeout, electionTimeout
	config.SnapshotThreshold, config.TrailingLogs, config.SnapshotInterval = snapshotEntries, snapshotEntries, 2*time.Second
	config.ShutdownOnRemove = false

	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, snapshotsKept, config.Logger)
	if err != nil {
		return nil, err
	}
	r := &raftLog{self: self}
	if r.store, err = openLogStore(dir); err != nil {
		return nil, err
	}
	cache, err := raft.NewLogCache(512, r.store)
	if err != nil {
		return nil, errors.Join(err, r.store.Close())
	}
	r.transport = raft.NewNetworkTransportWithLogger(streamLayer{m.Offer(mesh.Raft, api.Master), m, self}, 2, raftTimeout, config.Logger)
	machine := &machine{state: st, fail: fail}
	if r.raft, err = raft.NewRaft(config, machine, cache, r.store, snapshots, r.transport); err != nil {
		return nil, errors.Join(err, machine.err(), r.transport.Close(), r.store.Close())
	}
	if masters := r.masters(); len(masters) == 1 && masters[0].ID == self.ID {
		// A master that is alone has nobody to wait for. If this fails, the election comes on time.
		_ = r.transport.TimeoutNow(config.LocalID, voter(self).Address,
			&raft.TimeoutNowRequest{ProtocolVersion: raft.ProtocolVersionMax}, &raft.TimeoutNowResponse{})
	}
	return r, nil
}

// installState makes dir hold a cluster of one master that starts from st.
func installState(dir string, self api.Node, st *state.State) error {
	snapshots, err := raft.NewFileSnapshotStoreWithLogger(dir, snapshotsKept, hclog.NewNullLogger())
	if err != nil {
		return err
	}
	_, encoder := raft.NewInmemTransport("")
	sink, err := snapshots.Create(raft.SnapshotVersionMax, 1, 1, raft.Configuration{Servers: []raft.Server{voter(self)}}, 1, encoder)
	if err != nil {
		return err
	}
	return snapshot{st.Snapshot()}.Persist(sink)
}

func (r *raftLog) close() error {
	return errors.Join(r.raft.Shutdown().Error(), r.transport.Close(), r.store.Close())
}

// follow calls lead for each term in which this master leads, once it has applied all that came before.
func (r *raftLog) follow(ctx context.Context, lead func(context.Context, uint64) (resign func())) {
	resign := func() {}
	defer func() { resign() }()
	for {
		select {
		case <-ctx.Done():
			return
		case elected := <-r.raft.LeaderCh(): // true twice running means lost and regained
			resign()
			resign = func() {}
			if term := r.raft.CurrentTerm(); elected && r.raft.Barrier(0).Error() == nil && ctx.Err() == nil {
				resign = lead(ctx, term)
			}
		}
	}
}

// unsure is the error of a change that may yet commit.
func unsure(err error) error {
	if err != nil {
		return api.Errorf(api.Unavailable, "it lost the lead: %v", err)
	}
	return nil
}

func (r *raftLog) apply(c state.Command) (state.Result, error) {
	if !c.FreesSpace() {
		if err := r.store.checkRoom(); err != nil {
			return state.Result{}, err
		}
	}
	entry, err := c.Encode()
	if err != nil {
		return state.Result{}, api.Errorf(api.Invalid, "the request is too large: %v", err)
	}
	future := r.raft.Apply(entry, 0)
	if err := future.Error(); err != nil {
		return state.Result{}, unsure(err)
	}
	return future.Response().(state.Result), nil
}

func (r *raftLog) verify(term uint64) error {
	// A master that is alone cannot have been replaced, so its reads need not queue behind the log's syncs.
	alone := r.raft.State() == raft.Leader && len(r.raft.GetConfiguration().Configuration().Servers) == 1
	if !alone && r.raft.VerifyLeader().Error() != nil || r.raft.CurrentTerm() != term {
		return errNotLeader
	}
	return nil
}

func (r *raftLog) masters() []api.Node {
	_, leader := r.raft.LeaderWithID()
	var masters []api.Node
	for _, server := range r.raft.GetConfiguration().Configuration().Servers {
		at := len(masters)
		if server.ID == leader {
			at = 0
		}
		masters = slices.Insert(masters, at, api.ParseLocator(string(server.Address)))
	}
	return masters
}

func (r *raftLog) addMaster(n api.Node) error {
	return unsure(r.raft.AddVoter(voter(n).ID, voter(n).Address, 0, raftTimeout).Error())
}

func (r *raftLog) removeMaster(id api.NodeID) error {
	if id == r.self.ID {
		// The next leader does it, when the caller asks again.
		return cmp.Or(unsure(r.raft.LeadershipTransfer().Error()), error(errNotLeader))
	}
	return unsure(r.raft.RemoveServer(raft.ServerID(id), 0, raftTimeout).Error())
}

// A streamLayer carries Raft over the mesh. A server's address is its locator.
type streamLayer struct {
	*mesh.Listener
	mesh *mesh.Mesh
	self api.Node
}

func (s streamLayer) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	conn, err := s.mesh.Dial(ctx, api.ParseLocator(string(address)), mesh.Raft)
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (s streamLayer) Addr() net.Addr { return locator(s.self.Locator()) }

type locator string

func (l locator) Network() string { return "hog" }
func (l locator) String() string  { return string(l) }
