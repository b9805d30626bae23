package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
)

const goodbyeTimeout = 200 * time.Millisecond

// A Member is a node that keeps a session with the leader. Its methods are called from one goroutine.
type Member interface {
	// Hello describes the node. local is its end of the connection to the leader.
	Hello(local net.Addr) api.Hello
	// Capacity is the disk that the node has for hog now.
	Capacity() int64
	Welcomed(api.Welcome)
	Obey(api.Order)
	Disconnected(cause error)
}

// A Session is a node's standing connection to the leader. The zero value is ready for use.
type Session struct {
	mu     sync.Mutex
	link   *mesh.Link[api.Report, api.Order]
	term   uint64
	closed atomic.Bool
}

// Report sends a report, and never blocks. One made between connections is dropped: the next hello covers it.
func (s *Session) Report(report api.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.Send(report)
	}
}

// Close sends a last report if it can, and ends the session for good.
func (s *Session) Close(last api.Report) {
	s.closed.Store(true)
	s.mu.Lock()
	link := s.link
	s.mu.Unlock()
	if link != nil {
		link.Send(last)
		link.Finish(goodbyeTimeout)
	}
}

// Keep keeps member connected until ctx ends, or until c's patience runs out without a leader.
func (s *Session) Keep(ctx context.Context, c *Client, member Member) error {
	for {
		var conn *mesh.Conn
		var leader api.Node
		var link *mesh.Link[api.Report, api.Order]
		err := c.retry(ctx, func(master api.Node) (err error) {
			if conn, err = c.Mesh.Dial(ctx, master, mesh.Sessions); err != nil {
				return err
			}
			leader = master
			link, err = s.open(ctx, c, conn, member)
			return err
		})
		if err != nil {
			return err
		}
		err = s.listen(ctx, c, conn, link, member)
		s.use(nil)
		if ctx.Err() != nil || s.closed.Load() {
			return ctx.Err()
		}
		c.masters.demote(leader)
		c.Mesh.DropIdle()
		member.Disconnected(err)
	}
}

// use closes the current link, and sends reports to next from now on.
func (s *Session) use(next *mesh.Link[api.Report, api.Order]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.link != nil {
		s.link.Close()
	}
	s.link = next
}

func (s *Session) open(ctx context.Context, c *Client, conn *mesh.Conn, member Member) (*mesh.Link[api.Report, api.Order], error) {
	link := mesh.NewLink[api.Report, api.Order](conn)
	defer context.AfterFunc(ctx, link.Close)()
	// Reports are queued from before the hello is made, so that no change falls between the two.
	s.use(link)
	welcome, err := greet(conn, member.Hello(conn.LocalAddr()))
	if welcome.Refusal != nil {
		s.use(nil)
		return nil, fmt.Errorf("the master has shut this node out: %w", welcome.Refusal)
	}
	if err == nil && welcome.Term < s.term {
		err = errors.New("it has been replaced by a later one")
	}
	if err != nil {
		s.use(nil)
		return nil, api.Errorf(api.Unavailable, "it did not open a session: %v", err)
	}
	s.term = welcome.Term
	c.Mesh.SetSite(welcome.Site)
	link.Start()
	member.Welcomed(welcome)
	return link, nil
}

func (s *Session) listen(ctx context.Context, c *Client, conn net.Conn, link *mesh.Link[api.Report, api.Order], member Member) error {
	defer context.AfterFunc(ctx, link.Close)()
	var reported api.Traffic
	var roomiest int64
	for chores := time.Now(); ; {
		_ = conn.SetReadDeadline(time.Now().Add(api.LeaderSilence)) // if it is closed, the read says so
		orders, err := link.Receive()
		if err != nil {
			return err
		}
		for _, order := range orders {
			if !c.obey(order) {
				member.Obey(order)
			}
		}
		// The leader's heartbeat is the clock for these.
		if time.Since(chores) > api.Heartbeat/2 {
			if traffic := c.Mesh.Meter.Traffic(); traffic != reported {
				link.Send(api.Report{Traffic: &traffic})
				reported = traffic
			}
			if bySite := c.Mesh.Meter.TakeBySite(); bySite != nil {
				link.Send(api.Report{FromSites: bySite})
			}
			if capacity := member.Capacity(); capacity > roomiest+roomiest/64 {
				link.Send(api.Report{Capacity: capacity})
				roomiest = capacity
			}
			if c.Mesh.RenewalDue() {
				go c.renewIfDue(ctx)
			}
			chores = time.Now()
		}
	}
}

// obey carries out an order if it is about the network, and reports whether it was.
func (c *Client) obey(order api.Order) bool {
	switch {
	case order.Masters != nil:
		c.masters.learn(order.Masters)
	case order.Meet != nil:
		c.Mesh.Attend(*order.Meet)
	case order.Host != nil:
		c.Mesh.Host(order.Host.Token, order.Host.Target)
	case order.Revoked != nil:
		c.Mesh.SetRevoked(order.Revoked)
	default:
		return false
	}
	return true
}
