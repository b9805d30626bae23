// Package client reaches a cluster's leader: it keeps the credentials, finds the leader and retries.
package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
)

const (
	// DefaultPatience is long enough for a master to restart, or for several rounds of an election.
	DefaultPatience = 8 * time.Second
	quietPatience   = 2 * time.Second

	// firstStall is how long a master may be silent before another is asked. It may be frozen or cut off.
	firstStall = 4 * time.Second
	// silentCall is longer than the leader holds a call that it cannot answer yet.
	silentCall = 5 * time.Second

	firstPause   = 10 * time.Millisecond
	longestPause = 250 * time.Millisecond
	// A pool whose master has long been away must not hammer it.
	absentPause = 2 * time.Second
)

// A Client calls the leader.
type Client struct {
	Mesh *mesh.Mesh
	// Patience is how long a call goes on trying while no leader answers.
	Patience time.Duration
	// Waiting hears why a call is taking long.
	Waiting func(reason string)

	masters *roster
	renewal *renewal
}

// New returns a client of the cluster that has these masters.
func New(m *mesh.Mesh, masters []api.Node) *Client {
	c := &Client{Mesh: m, Patience: DefaultPatience, Waiting: func(string) {}, masters: &roster{nodes: masters}, renewal: &renewal{}}
	hasty := c.WithPatience(0) // whoever dials has other replicas to try, or tries again
	m.Arrange = func(ctx context.Context, request api.MeetRequest) (api.Node, error) {
		return hasty.Call(ctx, api.Arrange, request)
	}
	return c
}

// WithPatience returns a client that shares c's connections.
func (c *Client) WithPatience(patience time.Duration) *Client {
	other := *c
	other.Patience = patience
	return &other
}

// Masters returns the cluster's masters.
func (c *Client) Masters() []api.Node { return c.masters.list() }

// Call calls the leader. However often the request is repeated, it takes effect once.
func (c *Client) Call[Request, Response any](ctx context.Context, endpoint api.Endpoint[Request, Response],
	request Request,
) (response Response, err error) {
	response, rest, err := c.Stream(ctx, endpoint, request)
	if err == nil {
		rest.Close()
		c.renewIfDue(ctx)
	}
	return response, err
}

// Stream is [Client.Call] for a response that is followed by data.
func (c *Client) Stream[Request, Response any](ctx context.Context, endpoint api.Endpoint[Request, Response],
	request Request,
) (response Response, rest io.ReadCloser, err error) {
	extras := mesh.Extras{ID: rand.Text(), Masters: c.masters.learn}
	if len(c.masters.list()) > 1 {
		extras.Stall = firstStall
	}
	err = c.retry(ctx, func(master api.Node) error {
		asked := time.Now()
		if response, rest, err = c.Mesh.Stream(ctx, master, endpoint, request, extras); time.Since(asked) >= extras.Stall {
			extras.Stall *= 2 // the request may be one that takes long
		}
		return err
	})
	return response, rest, err
}

// retry calls try with one master after another until the leader has answered or patience runs out.
func (c *Client) retry(ctx context.Context, try func(master api.Node) error) error {
	var since time.Time
	for tries, pause := 0, firstPause; ; {
		master := c.masters.list()[0]
		slow := time.AfterFunc(silentCall, func() { c.Waiting("waiting for the master at " + master.Addr + " to answer") })
		err := try(master)
		slow.Stop()
		switch {
		case errors.Is(err, api.Pending):
			c.Waiting(err.Error())
			since = time.Time{}
		case !errors.Is(err, api.Unavailable):
			return err
		default:
			err = fmt.Errorf("cannot reach the master at %s: %w", master.Addr, err)
			if since.IsZero() {
				since, tries = time.Now(), 0
			}
			if tries++; time.Since(since) >= c.Patience && tries >= 2*len(c.masters.list())-1 {
				return err
			}
			if time.Since(since) > quietPatience {
				c.Waiting(err.Error())
			}
			c.masters.demote(master)
		}
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		if pause = min(2*pause, longestPause); !since.IsZero() && time.Since(since) > DefaultPatience {
			pause = absentPause
		}
	}
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
