package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/pidlock"
	"github.com/hog-grid/hog/internal/secretfile"
	"github.com/hog-grid/hog/master/internal/state"
)

// gcPercent trades some time for memory, since a head node is shared and nearly all of the heap is live.
const gcPercent = 50

// errRemoved ends a master that `hog master remove` has taken out of its cluster.
var errRemoved = errors.New("this master has been removed from its cluster")

// Run runs the master of the cluster in home until ctx ends. It calls ready once the port is open and the master
// is one of the cluster's.
func Run(ctx context.Context, home string, logger *slog.Logger, ready func()) error {
	profile, err := client.LoadProfile(home)
	if err != nil {
		return err
	}
	dir := DataDir(home, profile)
	r, err := readRecord(dir)
	if err != nil {
		return err
	}
	lock, err := pidlock.Take(dir)
	if err != nil {
		return fmt.Errorf("cannot start the master: %w", err)
	}
	defer lock.Release()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	m, err := mesh.New(r.Credentials)
	if err != nil {
		return err
	}
	defer m.Close()
	m.Logger = logger

	caller := ctx
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	self := api.Node{ID: m.Self().ID, Addr: r.Advertise}
	store, err := openHome(ctx, dir, r, m, func() { stop(errRemoved) })
	if err != nil {
		return err
	}
	s := &server{mesh: m, state: state.New(), logger: logger, dir: dir}
	log, err := openRaft(dir, m, self, s.state, logger, stop)
	if err != nil {
		return err
	}
	s.log = log
	s.serve()
	s.renewOwn(home, dir)

	var work sync.WaitGroup
	leaders := client.New(m, startingList(log.masters(), profile.Masters))
	leaders.Remember(home)
	if err := open(ctx, dir, r, leaders, log); err != nil {
		stop(err)
	} else {
		work.Go(func() { log.follow(ctx, s.lead) })
		work.Go(func() {
			for client.Sleep(ctx, time.Second) == nil {
				s.renewOwn(home, dir)
			}
		})
		work.Go(func() { stop(store.session.Keep(ctx, leaders.WithPatience(math.MaxInt64), store)) })
		logger.Info("master started", "id", self.ID, "address", self.Addr, "dir", dir)
		ready()
	}
	<-ctx.Done()
	err = log.close()
	work.Wait()
	store.keeper.Wait()
	if cause := context.Cause(ctx); caller.Err() == nil && !errors.Is(cause, errRemoved) {
		return cmp.Or(cause, err)
	}
	logger.Info("master stopped", "why", context.Cause(ctx))
	return err
}

func readRecord(dir string) (record, error) {
	r, err := secretfile.Read[record](filepath.Join(dir, recordFile), recordFormat)
	if errors.Is(err, os.ErrNotExist) {
		return r, fmt.Errorf("this is not a head node of the cluster: %s holds no master", dir)
	}
	if err != nil {
		return r, err
	}
	// Without its log the master would take every block written since its last snapshot for garbage.
	if info, err := os.Stat(filepath.Join(dir, logFile)); err != nil || info.Size() == 0 {
		return r, fmt.Errorf("the master's log %s is missing or empty; nothing has been touched", filepath.Join(dir, logFile))
	}
	return r, nil
}

// startingList prefers the log's list of masters, which one that is joining does not have yet.
func startingList(fromLog, fromProfile []api.Node) []api.Node {
	if len(fromLog) > 0 {
		return fromLog
	}
	return slices.Clone(fromProfile)
}

// open opens the port, and has the cluster take in a master that is joining.
func open(ctx context.Context, dir string, r record, leaders *client.Client, log consensus) error {
	host, port, err := net.SplitHostPort(r.Advertise)
	if err != nil {
		return err
	}
	if _, err := leaders.Mesh.Listen(cmp.Or(r.Listen, net.JoinHostPort(mesh.BindHost(host), port))); err != nil || !r.Joining {
		return err
	}
	if _, err := leaders.Call(ctx, api.AddMaster, r.Advertise); err != nil {
		return fmt.Errorf("cannot join the cluster: %w", err)
	}
	if err := awaitOwnEntry(ctx, leaders.Mesh, log); err != nil {
		return err
	}
	r.Joining = false
	return r.save(dir)
}

// awaitOwnEntry waits until a joining master's own log lists it. The others commit that entry without it, and until it
// has the entry it votes for none of them: if the leader died then, no other could be elected.
func awaitOwnEntry(ctx context.Context, m *mesh.Mesh, log consensus) error {
	const poll, reminder = 10 * time.Millisecond, 5 * time.Second
	for waited := poll; !slices.ContainsFunc(log.masters(), func(n api.Node) bool { return n.ID == m.Self().ID }); waited += poll {
		if waited%reminder == 0 {
			m.Logger.Info("waiting for the leader to send the cluster's state")
		}
		if err := client.Sleep(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}
