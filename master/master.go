// Package master is the head of a cluster. It is not promised to Go users.
//
// Raft holds what must outlive a restart (package state). The leader keeps the rest in memory, learns it from the
// nodes' sessions, and carries out what the pure packages placement and sched decide.
package master

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/master/internal/state"
)

// A consensus is the log that commands go through: Raft, or for an embedded run none at all.
type consensus interface {
	apply(state.Command) (state.Result, error)
	// verify fails unless this master still leads in the given term.
	verify(term uint64) error
	// masters returns them all, and first the leader if it is known.
	masters() []api.Node
	addMaster(api.Node) error
	removeMaster(api.NodeID) error
}

var errNotLeader = api.Errorf(api.Unavailable, "it is not the leader, and a leader needs most of the masters to be up")

// A server answers on a master's port, whether or not it leads.
type server struct {
	mesh   *mesh.Mesh
	state  *state.State
	log    consensus
	logger *slog.Logger
	// dir is this master's own directory. An embedded run has none.
	dir string
	// embedded is set when the only pilot is in this process.
	embedded bool

	leader atomic.Pointer[leader]
}

// serve starts taking calls and sessions.
func (s *server) serve() {
	s.mesh.Masters = s.log.masters
	s.mesh.Revoked = s.state.Revoked
	s.routeTrust()
	s.routeCluster()
	s.routeFiles()
	s.routeWrites()
	s.routeJobs()
	s.routeGrid()
	s.routeObjects()
	s.routeHistory()
	s.mesh.ServeCalls(api.Stranger | api.Pilot | api.User | api.Master)
	sessions := s.mesh.Offer(mesh.Sessions, api.Pilot|api.Master)
	go func() {
		for {
			conn, err := sessions.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if l, err := s.verifiedLeader(); err == nil {
					l.hold(conn.(*mesh.Conn))
				}
			}()
		}
	}()
}

// lead makes this master the leader of a term. The function that it returns ends that, and waits.
func (s *server) lead(ctx context.Context, term uint64) (resign func()) {
	ctx, cancel := context.WithCancel(ctx)
	l := newLeader(ctx, s, term)
	s.leader.Store(l)
	var clock sync.WaitGroup
	clock.Go(l.keepTime)
	clock.Go(l.keepPool)
	clock.Go(l.keepHistory)
	return func() {
		s.leader.Store(nil)
		cancel()
		clock.Wait()
	}
}

// verifiedLeader returns the leader once a majority has confirmed it, so that no read is stale.
func (s *server) verifiedLeader() (*leader, error) {
	l := s.leader.Load()
	if l == nil {
		return nil, errNotLeader
	}
	return l, s.log.verify(l.term)
}

// A call is one request to the leader.
type call struct {
	mesh.Caller
	ctx context.Context
}

// route serves an endpoint on the leader.
func (s *server) route[Request, Response any](endpoint api.Endpoint[Request, Response], handler func(*leader, call, Request) (Response, error)) {
	s.mesh.Handle(endpoint, func(ctx context.Context, caller mesh.Caller, request Request) (response Response, err error) {
		l, err := s.verifiedLeader()
		if err != nil {
			return response, err
		}
		return handler(l, call{caller, ctx}, request)
	})
}

// routeCommand serves an endpoint that is nothing but a command.
func (s *server) routeCommand[Request any](endpoint api.Endpoint[Request, api.None], command func(Request) state.Command) {
	s.route(endpoint, func(l *leader, c call, request Request) (api.None, error) {
		_, err := l.propose(c.RequestID, command(request))
		return api.None{}, err
	})
}
