package master

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/wire"
)

// timeToBury has a ring miss a silent pilot, and returns how long the leader takes to agree.
func timeToBury(t *testing.T, falseAlarmFirst bool) (took time.Duration) {
	synctest.Test(t, func(t *testing.T) {
		var network mesh.Memory
		head := network.Join(api.Master)
		defer head.Close()
		self, stop, err := Embed(head, nil)
		require.NoError(t, err)
		defer stop()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		join := func(role api.Role) *client.Client { return client.New(network.Join(role), []api.Node{self}) }
		user, witness, silent := join(api.User), idler{Client: join(api.Pilot)}, idler{Client: join(api.Pilot)}
		defer user.Mesh.Close()
		var session client.Session
		go func() { _ = session.Keep(ctx, witness.Client, witness) }()
		time.Sleep(time.Second)
		if falseAlarmFirst {
			session.Report(api.Report{Missed: witness.Mesh.Self().ID})
		}

		conn, err := silent.Mesh.Dial(ctx, self, mesh.Sessions)
		require.NoError(t, err)
		defer conn.Close()
		require.NoError(t, wire.Write(conn, silent.Hello(nil)))
		_, err = wire.Read[api.Welcome](conn, wire.MaxFrame)
		require.NoError(t, err)
		synctest.Wait()
		session.Report(api.Report{Missed: silent.Mesh.Self().ID})
		for dead := false; !dead; took += time.Second {
			time.Sleep(time.Second)
			status, err := user.Call(ctx, api.GetStatus, api.None{})
			require.NoError(t, err)
			dead = slices.ContainsFunc(status.Pilots, func(p api.PilotStatus) bool { return p.State == api.Dead })
		}
		cancel()
		time.Sleep(time.Minute) // for the sessions' last timers
	})
	return took
}

func TestARingThatHasCriedWolfIsNotBelieved(t *testing.T) {
	require.LessOrEqual(t, timeToBury(t, false), 6*time.Second)
	require.InDelta(t, 29, timeToBury(t, true).Seconds(), 1)
}
