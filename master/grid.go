package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/batch"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/master/internal/scale"
)

const (
	// How long the batch system may take: for a user who is looking, for the loop, and to take in the program.
	statusPatience, listPatience, submitPatience = 15 * time.Second, time.Minute, 5 * time.Minute
)

// A pool is the leader's view of the batch jobs that it keeps queued.
type pool struct {
	rewriting sync.Mutex // the record
	errands   sync.Map

	// The leader's lock guards these.
	notes   poolNotes
	summons scale.Summons
}

// poolNotes are what the loop found in its latest round.
type poolNotes struct {
	order          string
	wanted, queued int
	failures       []batch.Job
	trouble        []string
}

func (s *server) routeGrid() {
	s.route(api.GetGrid, func(l *leader, c call, named api.AccessPoint) (api.GridStatus, error) {
		return l.runErrand(c, statusPatience, func(ctx context.Context) (api.GridStatus, error) { return l.gridStatus(ctx, named) })
	})
	s.route(api.ScaleGrid, (*leader).scaleGrid)
	s.route(api.StopGrid, (*leader).stopGrid)
	s.route(api.GetGridTarget, func(l *leader, _ call, _ api.None) (api.GridTarget, error) {
		record, err := l.gridRecord()
		return record.Target, err
	})
}

func (l *leader) gridStatus(ctx context.Context, named api.AccessPoint) (api.GridStatus, error) {
	record, err := l.gridRecord()
	if err != nil {
		return api.GridStatus{}, err
	}
	status := api.GridStatus{Trouble: []string{}}
	if record.Active {
		status.Target = new(record.Target)
	}
	record.lookAt(named)
	system, err := l.batchSystem(record)
	if err != nil {
		return status, err
	}
	seen, err := l.lookAtPool(ctx, system)
	if err != nil {
		status.Blind, status.Trouble = true, []string{err.Error()}
	}
	notes := l.notesOn(record)
	status.System, status.Wanted, status.Trouble = record.Target.Pilots.System, notes.wanted, append(status.Trouble, notes.trouble...)
	status.Sites, status.Problems = scale.Survey(seen, notes.failures)
	return status, nil
}

func (l *leader) notesOn(record gridRecord) poolNotes {
	if notes := l.view(func() poolNotes { return l.pool.notes }); record.Active && notes.order == record.Order {
		return notes
	}
	return poolNotes{wanted: record.Target.Min}
}

// checkMove keeps the loop from walking away from jobs that it has queued.
func (l *leader) checkMove(old gridRecord, to api.AccessPoint) error {
	from := old.Target.Pilots.AccessPoint
	if queued := l.view(func() int { return l.pool.notes.queued }); old.Active && queued > 0 && from != to {
		return api.Errorf(api.Invalid, "the cluster has %s under %s: `hog grid stop` comes before a change of --batch or --via",
			english.Plural(queued, "job", ""), from.System)
	}
	return nil
}

func (l *leader) scaleGrid(c call, target api.GridTarget) (api.None, error) {
	old, err := l.gridRecord()
	if err != nil || l.state.Answered(c.RequestID) {
		return api.None{}, err
	}
	record, err := l.runErrand(c, submitPatience, func(ctx context.Context) (gridRecord, error) {
		record := gridRecord{Version: gridVersion, Target: target, Order: c.RequestID, Active: true, By: c.Ticket}
		err := l.checkTarget(ctx, &record, old)
		return record, err
	})
	if err != nil {
		return api.None{}, err
	}
	return api.None{}, l.rewriteGrid(c.RequestID, func(stored *gridRecord) {
		if !l.state.Revoked(api.TicketID(l.gridSecret(stored.TicketSeed))) {
			record.TicketSeed = stored.TicketSeed
		}
		*stored = record
	})
}

// checkTarget finds out at once what would keep the loop from working, and reads the list of hosts.
func (l *leader) checkTarget(ctx context.Context, record *gridRecord, old gridRecord) (err error) {
	target, pilots := record.Target, l.batchPilots(record.Target.Pilots)
	if target.Min < 0 || target.Min > target.Max || target.Max > api.MaxPilots || target.Linger < 0 {
		return api.Errorf(api.Invalid, "a pool has from 0 to %d pilots, and its least is no more than its most", api.MaxPilots)
	}
	if err := cmp.Or(pilots.Check(), l.checkMove(old, pilots.AccessPoint)); err != nil {
		return err
	}
	if target.Max == 0 {
		if err := l.checkHomeRoom(); err != nil {
			return err
		}
	}
	if old.Active && !old.Stopping && reflect.DeepEqual(target.Pilots, old.Target.Pilots) {
		record.Hosts = old.Hosts
		return nil // a new size is taken even while the access point is down
	}
	if pilots.System == api.SSH {
		if record.Hosts, err = batch.ReadHosts(pilots.HostsFile); err != nil {
			return err
		}
	}
	kit, badBinary := pilots.NewKit()
	system, badVia := l.batchSystem(*record)
	if err := cmp.Or(badBinary, badVia); err != nil {
		return err
	}
	switch err := system.Try(ctx, kit); {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("cannot start pilots: %w; --via 'ssh HOST' names the machine that has it, and --batch another system", err)
	case err != nil:
		return fmt.Errorf("cannot start pilots: %w", err)
	}
	return nil
}

// stopGrid is asked again until the loop has given everything back.
func (l *leader) stopGrid(c call, named api.AccessPoint) (api.None, error) {
	if !l.state.Answered(c.RequestID) {
		if err := l.beginStop(c, named); err != nil {
			return api.None{}, err
		}
	}
	for asked := time.Now(); ; {
		record, err := l.gridRecord()
		switch {
		case err != nil || !record.Active:
			return api.None{}, err
		case !record.Stopping:
			return api.None{}, errors.New("the stop was called off by `hog grid scale`")
		case time.Since(asked) >= longPoll:
			return api.None{}, api.Errorf(api.Pending, "%s", cmp.Or(strings.Join(l.notesOn(record).trouble, "; "), "waiting for the batch system"))
		case client.Sleep(l.ctx, tick) != nil:
			return api.None{}, errNotLeader
		}
	}
}

func (l *leader) beginStop(c call, named api.AccessPoint) error {
	old, err := l.gridRecord()
	record := old
	record.lookAt(named)
	system, badVia := l.batchSystem(record)
	if err := cmp.Or(err, badVia, l.checkMove(old, record.Target.Pilots.AccessPoint), l.checkHomeRoom()); err != nil {
		return err
	}
	if record.Target.Pilots.AccessPoint != old.Target.Pilots.AccessPoint { // one that has worked before is waited for
		if _, err := l.runErrand(c, listPatience, func(ctx context.Context) (scale.Pool, error) { return l.lookAtPool(ctx, system) }); err != nil {
			return err
		}
	}
	return l.rewriteGrid(c.RequestID, func(stored *gridRecord) {
		stored.Target = api.GridTarget{Pilots: record.Target.Pilots}
		stored.Order, stored.Active, stored.Stopping = c.RequestID, true, true
	})
}
