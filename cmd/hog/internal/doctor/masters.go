package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"github.com/hog-grid/hog/cmd/hog/internal/daemon"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/units"
)

func (e *exam) startMaster() string {
	switch {
	case e.isLocal:
		return "start it with `hog local up`"
	case e.dataDir != "" && len(e.profile.Masters) == 1:
		return "start it with `hog master --detach`"
	default:
		return "on its head node, start it with `hog master --detach`"
	}
}

// checkPorts returns whether any master answers.
func (e *exam) checkPorts() (answered bool) {
	for _, node := range e.profile.Masters {
		ctx, cancel := context.WithTimeout(e.ctx, patience)
		if conn, err := e.leader.Mesh.DialBy(ctx, api.Direct, node, mesh.Calls); err != nil {
			detail, fix := e.explainPort(node.Addr, err)
			e.fail("master", detail, fix)
		} else {
			conn.Close()
			answered = true
			e.checkAddress(ctx, node.Addr)
		}
		cancel()
	}
	return answered
}

func (e *exam) explainPort(address string, err error) (detail, fix string) {
	host, port, _ := net.SplitHostPort(address) // one that does not split has failed for that reason
	_, unknownName := errors.AsType[*net.DNSError](err)
	_, refusedEarly := errors.AsType[*net.OpError](err)
	var pid int
	if e.dataDir != "" && len(e.profile.Masters) == 1 {
		pid, _ = daemon.Owner(e.dataDir) // zero will do for one that cannot be told
	}
	switch timedOut := errors.Is(err, context.DeadlineExceeded); {
	case unknownName:
		return fmt.Sprintf("the name %s cannot be looked up: %v", host, err),
			"have the name put in DNS; to advertise another, use `hog master backup` and `hog master restore --advertise`"
	case errors.Is(err, api.Denied):
		return err.Error(), "use the same release of hog here as on the head node"
	case errors.Is(err, syscall.ECONNREFUSED) && pid == 0:
		return "nothing listens at " + address, e.startMaster()
	case errors.Is(err, api.Unavailable), !timedOut && !refusedEarly:
		return fmt.Sprintf("something other than this cluster's master has the port %s: %v", address, err),
			fmt.Sprintf("on the head node, `ss -ltnp 'sport = %s'` names it; end it, and then %s", port, e.startMaster())
	case pid != 0:
		return fmt.Sprintf("the master runs as process %d, but does not answer at %s: %v", pid, address, err),
			fmt.Sprintf("check that %s is this machine, and that its firewall lets TCP port %s in; if so, run `hog master stop`, and %s", host, port, e.startMaster())
	default:
		return fmt.Sprintf("%s does not answer: %v", address, err),
			fmt.Sprintf("check that the head node is up, and have TCP port %s opened in its firewall; if you must use a proxy, set https_proxy", port)
	}
}

// checkAddress says from where a master that answers here can be reached.
func (e *exam) checkAddress(ctx context.Context, address string) {
	host, _, _ := net.SplitHostPort(address)
	ips, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // behind a proxy there may be no DNS
	all := func(is func(netip.Addr) bool) bool {
		return len(ips) > 0 && !slices.ContainsFunc(ips, func(ip netip.Addr) bool { return !is(ip.Unmap()) })
	}
	switch {
	case mesh.BindHost(host) != "" && !e.isLocal:
		e.warn("master", "it answers at "+address+", which only pilots on the same machine can reach",
			"for a grid, make the cluster with `hog init --advertise NAME`, where NAME is the head node's public name")
	case all(netip.Addr.IsPrivate):
		e.ok("master", "it answers at %s, a private address: only pilots inside that network can reach it", address)
	default:
		e.ok("master", "it answers at %s", address)
	}
}

// checkLeader returns whether the cluster takes this user's calls.
func (e *exam) checkLeader() bool {
	ctx, cancel := context.WithTimeout(e.ctx, 2*patience)
	defer cancel()
	var err error
	switch e.status, err = e.leader.Call(ctx, api.GetStatus, api.None{}); {
	case err == nil:
	case errors.Is(err, api.Denied):
		e.fail("credentials", "the master refuses them: "+err.Error(), loginAgain)
	default:
		e.fail("leader", "no master will act as the leader: "+err.Error(),
			"mend what has failed above: more than half of the masters must be running, and reach each other; their logs say more")
	}
	return err == nil
}

func (e *exam) checkHomeDisks() {
	const makeRoom = "remove files with `hog fs -rm -r` (`hog fs -du -h /` finds the large ones), free that disk, or write with --grid-only"
	for _, m := range e.status.Masters {
		room := m.Disk - m.Stored
		detail := fmt.Sprintf("%s at %s has %s of home copies, and room for %s more", m.Dir, m.Addr, units.Size(m.Stored), units.Size(room))
		switch {
		case m.State != api.Live:
			e.warn("disk", fmt.Sprintf("the home copies of %s at %s are out of the leader's reach", m.ID, m.Addr),
				fmt.Sprintf("%s, or take it out with `hog master remove %s`", e.startMaster(), m.ID))
		case room < min(leastRoom, m.Disk/10) || room <= 0:
			e.fail("disk", detail, makeRoom)
		case room < m.Disk/10:
			e.warn("disk", detail, makeRoom)
		default:
			e.ok("disk", "%s", detail)
		}
	}
}
