package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
)

const (
	// A pilot looks at its directory and its session seldom, since it is mostly idle, but often while it drains or is alone.
	calmInterval, alertInterval = 4 * time.Second, 250 * time.Millisecond
	// enrollPatience is short, because a slot that has never reached the master is better given back.
	enrollPatience = 20 * time.Second
	// vitalPatience multiplies the patience of a pilot that has data which nobody else may have.
	vitalPatience = 8
	// drainLead is how long before its time runs out a pilot starts to drain.
	drainLead = 5 * time.Minute
	// drainPatience is how long a draining pilot waits for a leader to hand over to, unless it has such data.
	drainPatience = 5 * time.Second
)

// ErrDismissed ends a pilot that was told to stop, and that should not be started again.
var ErrDismissed = errors.New("the pilot was told to stop")

// Run runs a pilot, and calls ready once it has joined. When ctx ends it drains, within the slot's grace, and returns nil.
func Run(ctx context.Context, ticketFile string, options Options, logger *slog.Logger, ready func()) error {
	slot, err := readSlot()
	if err != nil {
		return err
	}
	if err := slot.AskSlurm(ctx); err != nil {
		logger.Warn("cannot ask Slurm when this job ends", "error", err)
	}
	b, err := bind(options, slot)
	if err != nil {
		return err
	}
	debug.SetMemoryLimit(b.Memory - b.taskMemory())
	leader, err := enroll(ctx, ticketFile, min(b.Patience, enrollPatience), logger)
	if err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	p, err := newPilot(b, leader, logger, func() {
		ready()
		releaseCode()
	})
	if err != nil {
		return err
	}
	if b.batchJob != "" && p.Capacity() == 0 { // another slot will do better
		return errors.Join(fmt.Errorf("no disk: %s has no room for a pilot", b.Dir), p.close())
	}
	host, _, _ := net.SplitHostPort(leader.Masters()[0].Addr) // it has been dialed
	if p.bindHost = mesh.BindHost(host); strings.HasPrefix(p.bindHost, "127.") {
		p.bindHost = "127.0.0.1" // which is where a connection to any loopback address comes from
	}
	if p.port, err = leader.Mesh.ListenWithin(p.bindHost, b.Ports); err == nil {
		p.connect()
		err = p.watch(ctx)
	}
	return cmp.Or(err, p.close())
}

func enroll(ctx context.Context, ticketFile string, patience time.Duration, logger *slog.Logger) (*client.Client, error) {
	ticket, err := client.LoadTicket(ticketFile, api.Pilot)
	if err != nil {
		return nil, err
	}
	var said atomic.Value
	waiting := func(reason string) {
		if said.Swap(reason) != reason {
			logger.Warn(reason)
		}
	}
	profile, err := ticket.Redeem(ctx, patience, waiting)
	if err != nil {
		return nil, err
	}
	leader, err := profile.Connect()
	if err == nil {
		leader.Waiting = waiting
	}
	return leader, err
}

// watch returns when it is time for the pilot to go.
func (p *pilot) watch(evicted context.Context) error {
	interval := calmInterval
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	eviction := evicted.Done()
	var retire, deadline <-chan time.Time
	if left := p.timeLeft(); left > 0 {
		retire = time.After(left)
	}
	// Time alone is counted in ticks: a pilot that was frozen has not been abandoned.
	for alone := time.Duration(0); ; {
		due := calmInterval
		if deadline != nil || alone > 0 {
			due = alertInterval
		}
		if interval != due {
			interval = due
			ticker.Reset(interval)
		}
		select {
		case <-p.ctx.Done():
			if cause := context.Cause(p.ctx); !errors.Is(cause, context.Canceled) {
				return cause
			}
			return nil
		case <-eviction:
			eviction, retire = nil, nil
			deadline = p.drain(p.grace, "told to leave the slot")
		case <-retire:
			deadline = p.drain(time.Until(p.ends), "the slot's time is nearly up")
		case <-deadline:
			return nil
		case <-ticker.C:
			if alone += alertInterval; p.connected.Load() {
				alone = 0
			}
			if done, err := p.givesUp(alone); done {
				return err
			}
		}
	}
}

// drain tells the master, and returns when the pilot must stop waiting for it in order to clean up in time.
func (p *pilot) drain(grace time.Duration, why string) <-chan time.Time {
	if !p.ends.IsZero() {
		grace = min(grace, time.Until(p.ends))
	}
	p.logger.Info("draining", "why", why, "within", grace.Round(time.Second))
	p.draining.Store(true)
	p.session.Report(api.Report{Draining: true})
	return time.After(grace - min(max(grace/5, time.Second), 15*time.Second))
}

func (p *pilot) givesUp(alone time.Duration) (bool, error) {
	patience := p.Patience
	if p.vital.Load() {
		patience *= vitalPatience
	}
	switch {
	case p.dir.Vanished():
		return true, fmt.Errorf("the pilot's directory %s has been removed", p.dir.Path)
	case alone >= patience:
		return true, fmt.Errorf("the master at %s has been out of reach for %v", p.leader.Masters()[0].Addr, patience)
	}
	// Blocks that stay on the disk need no handing over.
	return p.draining.Load() && (p.KeepBlocks && alone > 0 || !p.vital.Load() && alone >= drainPatience), nil
}
