package e2e_test

import (
	"crypto/tls"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hog-grid/hog/e2e/internal/rig"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/wire"
)

// allowed is who may call each endpoint. It is written out, so that a change of rights shows here too.
var allowed = map[string]string{
	"/enroll": "stranger", "/renew": "user pilot", "/arrange": "user pilot master",
	"/ticket": "user master", "/ticket/list": "user", "/ticket/revoke": "user",
	"/status": "user", "/settings": "user", "/settings/set": "user", "/pilot/stop": "user", "/balance": "user",
	"/master/add": "master", "/master/remove": "user", "/master/backup": "user",

	"/fs/stat": "user", "/fs/list": "user", "/fs/open": "user", "/fs/check": "user",
	"/fs/edit": "user", "/fs/summarize": "user", "/fs/open/small": "user", "/fs/check/brief": "user",

	"/write/open": "user", "/write/renew": "user", "/write/close": "user",
	"/write/place": "user", "/write/secure": "user", "/write/commit": "user", "/write/offload": "pilot",
	"/locate": "user pilot master", "/locate/at-site": "pilot", "/locate/input": "pilot",

	"/job/submit": "user", "/job/status": "user", "/job/list": "user", "/job/kill": "user", "/job/remove": "user",
	"/job/kept": "user", "/job/resume": "user",

	"/object/sign": "pilot", "/object/upload/begin": "pilot", "/object/upload/sign": "pilot", "/object/upload/finish": "pilot", "/job/keys": "user",
	"/attempt/check": "pilot",

	"/grid/status": "user", "/grid/target": "user", "/grid/scale": "user", "/grid/stop": "user",
	"/history/attempts": "user", "/history/logs": "user", "/history/pool": "user", "/history/totals": "user", "/fs/survey": "user",

	"/block/write/small": "user", "/block/read/small": "user pilot master",
	"/block/borrow": "user", "/block/return": "user",
	"/block/write": "user master", "/block/read": "user pilot master", "/shuffle/fetch": "pilot", "/shuffle/read": "pilot",
}

// declaredEndpoints returns the path of every endpoint in the source.
func declaredEndpoints(t *testing.T) (paths []string) {
	isEndpoint := regexp.MustCompile(`^(api\.)?Endpoint\[`)
	require.NoError(t, filepath.WalkDir(rig.Root(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		for node := range ast.Preorder(file) {
			if literal, ok := node.(*ast.CompositeLit); ok && literal.Type != nil && isEndpoint.MatchString(types.ExprString(literal.Type)) {
				paths = append(paths, strings.Split(types.ExprString(literal.Elts[0]), `"`)[1])
			}
		}
		return err
	}))
	return paths
}

// enroll returns the credentials that a new ticket gives, and the ticket's file.
func enroll(c *rig.Cluster, role api.Role) (mesh.Credentials, string) {
	file := filepath.Join(c.T.TempDir(), "ticket")
	c.OK("ticket", "--role", role.String(), file)
	ticket, err := client.LoadTicket(file, role)
	require.NoError(c.T, err)
	profile, err := ticket.Redeem(c.T.Context(), rig.Patience, func(string) {})
	require.NoError(c.T, err)
	return profile.Credentials, file
}

func connect(t *testing.T, credentials mesh.Credentials) *mesh.Mesh {
	m, err := mesh.New(credentials)
	require.NoError(t, err)
	t.Cleanup(m.Close)
	return m
}

// letIn reports whether a call gets as far as the reading of its request, which is made to be unreadable.
func letIn(t *testing.T, m *mesh.Mesh, node api.Node, path string) bool {
	_, err := m.Call(t.Context(), node, api.Endpoint[float64, api.None]{Path: path}, 0.5, mesh.Extras{})
	require.Error(t, err)
	return strings.Contains(err.Error(), "bad request for "+path)
}

func TestEveryEndpointLetsInItsRolesAlone(t *testing.T) {
	t.Parallel()
	require.ElementsMatch(t, slices.Collect(maps.Keys(allowed)), declaredEndpoints(t), "the table must have every endpoint")
	c, other := rig.NewCluster(t), rig.NewCluster(t)
	c.AddPilots(1, rig.Sites(1))
	status := c.Status()
	master, pilot := api.Node{ID: status.Masters[0].ID, Addr: status.Masters[0].Addr}, api.Node{ID: status.Pilots[0].ID, Addr: status.Pilots[0].Addr}

	callers := map[string]*mesh.Mesh{}
	var ca []byte
	for _, role := range []api.Role{api.Pilot, api.User, api.Master} {
		valid, _ := enroll(c, role)
		ca, callers[role.String()] = valid.CA, connect(t, valid)
		foreign, _ := enroll(other, role)
		foreign.CA = ca
		callers["another cluster's "+role.String()] = connect(t, foreign)
		revoked, ticket := enroll(c, role)
		c.OK("ticket", "revoke", ticket)
		callers["revoked "+role.String()] = connect(t, revoked)
	}
	callers["stranger"] = connect(t, mesh.Credentials{CA: ca})
	c.OK("config", "set", "certificate-lifetime", "8s")
	for _, role := range []api.Role{api.Pilot, api.User, api.Master} {
		expiring, _ := enroll(c, role)
		callers["expired "+role.String()] = connect(t, expiring)
	}
	time.Sleep(9 * time.Second)

	for path, roles := range allowed {
		servers := []api.Node{master}
		if strings.HasPrefix(path, "/block/") {
			servers = []api.Node{master, pilot}
		} else if strings.HasPrefix(path, "/shuffle/") {
			servers = []api.Node{pilot}
		}
		for _, server := range servers {
			for name, caller := range callers {
				assert.Equal(t, slices.Contains(strings.Fields(roles), name), letIn(t, caller, server, path), "%s calls %s on %s", name, path, server.ID)
			}
		}
	}
	for name, caller := range callers {
		assert.Equal(t, name == "pilot" || name == "master", opensSession(t, caller, master), "%s opens a session", name)
		assert.Equal(t, name == "master", speaksRaft(t, caller, master), "%s speaks to Raft", name)
	}
	assert.Len(t, c.Status().Masters, 1)
}

func opensSession(t *testing.T, m *mesh.Mesh, master api.Node) bool {
	conn, err := m.Dial(t.Context(), master, mesh.Sessions)
	require.NoError(t, err) // under TLS 1.3 a client hears that it is refused only when it reads
	defer conn.Close()
	_ = wire.Write(conn, api.Hello{})
	welcome, err := wire.Read[api.Welcome](conn, wire.MaxFrame)
	return err == nil && welcome.Term > 0
}

// speaksRaft asks whether the master would vote for a candidate of term zero, which changes nothing.
func speaksRaft(t *testing.T, m *mesh.Mesh, master api.Node) bool {
	conn, err := m.Dial(t.Context(), master, mesh.Raft)
	require.NoError(t, err)
	defer conn.Close()
	const preVote, emptyMap = 4, 0x80
	_, _ = conn.Write([]byte{preVote, emptyMap})
	_, err = conn.Read(make([]byte, 1))
	return err == nil
}

func TestRevokingATicketCutsOffItsHolders(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.OK("ticket", "other.ticket")
	c.OK("ticket", "--role", "user", "user.ticket")
	c.OK("ticket", "--lifetime", "1ns", "stale.ticket")
	doomed := c.AddPilots(1, []string{"A"})[0]
	kept := c.AddPilots(1, []string{"B"}, "--ticket", c.Path("other.ticket"))[0]
	laptop := rig.New(t)
	laptop.OK("login", c.Path("user.ticket"))
	laptop.OK("status")
	c.Fails(1, []string{"ticket has expired"}, "pilot", "--ticket", "stale.ticket")

	tickets := rig.JSON[[]api.TicketStatus](c.Hog, "ticket", "list")
	require.Len(t, tickets, 4)
	for i, want := range []string{"valid 1", "valid 1", "used 0", "expired 0"} {
		assert.Equal(t, want, fmt.Sprint(tickets[i].State, " ", tickets[i].Pilots))
	}
	c.OK("ticket", "revoke", tickets[0].ID)
	c.OK("ticket", "revoke", "user.ticket")
	c.Fails(1, []string{"no ticket"}, "ticket", "revoke", "nonsense")
	assert.Contains(t, doomed.Wait().Stderr, "has been revoked")

	c.Masters[0].Kill()
	c.Masters[0].Restart()
	c.AwaitLive(kept)
	laptop.Fails(1, []string{"has been revoked"}, "status")
	c.Fails(1, []string{"has been revoked"}, "pilot", "--ticket", c.Ticket)
	c.OK("ticket", "--role", "user", "user.ticket")
	laptop.OK("login", c.Path("user.ticket"))
	laptop.OK("status")
}

func TestCertificatesRenewThemselves(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.OK("config", "set", "certificate-lifetime", "12s")
	second := c.AddMaster()
	c.AddPilots(1, rig.Sites(2))
	laptop := rig.New(t)
	c.OK("ticket", "--role", "user", "user.ticket")
	laptop.OK("login", c.Path("user.ticket"))
	for range 13 {
		laptop.OK("status")
		time.Sleep(time.Second)
	}
	c.Masters[0].Kill() // so that every connection is made anew
	c.Masters[0].Restart()
	laptop.Put("/in", "b\na\n")
	laptop.OK("run", "sort", "/in", "/out")
	assert.Equal(t, "a\nb\n", second.Hog.Parts("/out"))
	c.AwaitLive(c.Pilots...)
}

func TestMasterThatWasDownPastItsCertificateStillStarts(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.OK("config", "set", "certificate-lifetime", "8s")
	second := c.AddMaster()
	c.OK("master", "remove", string(c.Status().Masters[0].ID))
	second.Hog.Put("/file", "still here\n")
	second.Kill()
	time.Sleep(9 * time.Second)
	second.Restart()
	rig.Until(t, rig.Patience, "the master is up", func() bool { return strings.Contains(second.Stderr(), "master started") })
	assert.Equal(t, "still here\n", second.Hog.OK("fs", "-cat", "/file"))
}

func TestSecretsStayInPrivateFiles(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	c.Env = []string{"BATCH_SECRET=not-for-tasks"}
	p := c.AddPilots(1, rig.Sites(1))[0]
	c.Put("/in", "a\n")
	trial := rig.NewTrial(t, "hold-map")
	c.Submit(trial.Args("/in", "/out")...)
	task := trial.Await("start map", 1)[0].Process

	visible := p.Stderr() + c.Masters[0].Stderr() + c.OK("ticket", "list", "--json") + c.OK("status", "--json")
	for _, pid := range []int{p.PID(), task, c.Masters[0].PID()} {
		visible += rig.Read(t, fmt.Sprint("/proc/", pid, "/cmdline")) + rig.Read(t, fmt.Sprint("/proc/", pid, "/environ"))
	}
	for _, file := range []string{c.Ticket, c.Home + "/cluster.json", c.Home + "/master/master.json"} {
		info, err := os.Stat(file)
		require.NoError(t, err)
		assert.EqualValues(t, 0o600, info.Mode().Perm(), file)
		assert.NotContains(t, visible, regexp.MustCompile(`"(?:secret|key)": "(.+)"`).FindStringSubmatch(rig.Read(t, file))[1])
	}
	assert.NotContains(t, rig.Read(t, fmt.Sprint("/proc/", task, "/environ")), "not-for-tasks")
	state, err := os.Stat(c.Home + "/master")
	require.NoError(t, err)
	assert.EqualValues(t, 0o700, state.Mode().Perm())
}

func TestConnectionsThatProveNothingAreClosed(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	status := c.Status().Masters[0]
	profile, err := client.LoadProfile(c.Home)
	require.NoError(t, err)
	stranger := connect(t, mesh.Credentials{CA: profile.Credentials.CA})
	_, err = stranger.Call(t.Context(), profile.Masters[0], api.Enroll, api.EnrollRequest{Secret: make([]byte, 5000)}, mesh.Extras{})
	require.ErrorContains(t, err, "over the limit")

	idle, err := stranger.Dial(t.Context(), profile.Masters[0], mesh.Calls)
	require.NoError(t, err)
	conns := []net.Conn{idle}
	for _, opening := range []string{"", "\x16", "M", "Mc0123456789abcdef"} {
		conn, err := net.Dial("tcp", status.Addr)
		require.NoError(t, err)
		_, err = io.WriteString(conn, opening)
		require.NoError(t, err)
		conns = append(conns, conn)
	}
	for _, conn := range conns {
		require.NoError(t, conn.SetDeadline(time.Now().Add(rig.Patience)))
		_, err := io.ReadAll(conn)
		assert.NotErrorIs(t, err, os.ErrDeadlineExceeded)
		conn.Close()
	}
}

func TestIncompatibleVersionsSaySo(t *testing.T) {
	t.Parallel()
	c := rig.NewCluster(t)
	const later = "hog/999/calls"
	_, err := tls.Dial("tcp", c.Masters[0].Addr, &tls.Config{NextProtos: []string{later}, ServerName: "master"})
	require.Error(t, err)
	rig.Until(t, rig.Patience, "the master says so", func() bool { return strings.Contains(c.Masters[0].Stderr(), later) })

	c.Masters[0].Kill()
	port, err := tls.Listen("tcp", c.Masters[0].Addr, &tls.Config{NextProtos: []string{later}, Certificates: []tls.Certificate{{}}})
	require.NoError(t, err)
	defer port.Close()
	go func() {
		for conn, err := port.Accept(); err == nil; conn, err = port.Accept() {
			_ = conn.(*tls.Conn).Handshake() // its failure is the answer
			conn.Close()
		}
	}()
	c.Fails(1, []string{"runs a version of hog", c.Masters[0].Addr}, "pilot", "--ticket", c.Ticket)
}
