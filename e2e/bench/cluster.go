package main

import (
	"errors"
	"fmt"
	"time"

	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/disk"
)

const (
	// joiningAtOnce is how many pilots start together.
	joiningAtOnce = 50
	// pausePerPilot spaces the batches, and the calls for a status that lists every pilot.
	pausePerPilot = 4 * time.Millisecond
	// From crowded pilots on, much of the machine's time would go to Go's monitor threads, which wake every 20 µs in
	// a process that waits for a core. So their timers may be 5 ms late, and they do not interrupt each other.
	crowded     = 500
	execInCrowd = "echo 5000000 >/proc/self/timerslack_ns; exec chrt --batch 0"
)

// A cluster is one master and its pilots, set up as on a grid. A bench has one at a time.
type cluster struct {
	*bench
	master *process
	pilots []*process
	leader *client.Client
	files  *hogfs.Client
	exec   string // what a pilot's command starts with
	first  int    // of the bench's processes
}

// withCluster runs use on a new cluster of one-slot pilots.
func (b *bench) withCluster(pilots, sites int, use func(*cluster) error) (err error) {
	c := &cluster{bench: b, exec: "exec", first: len(b.processes)}
	if pilots >= crowded {
		c.exec = execInCrowd
	}
	defer func() {
		b.stopFrom(c.first)
		err = errors.Join(err, disk.RemoveTree(b.path("home")))
	}()
	if err := b.shell("hog init --advertise 127.0.0.1:18443"); err != nil {
		return err
	}
	if _, c.leader, err = client.Open(b.path("home")); err != nil {
		return err
	}
	c.files = hogfs.Over(c.leader)
	defer c.files.Close()
	if err := c.startMaster(); err != nil {
		return err
	}
	if err := b.shell("hog ticket home/pilot.ticket"); err != nil {
		return err
	}
	for len(c.pilots) < pilots {
		for range min(joiningAtOnce, pilots-len(c.pilots)) {
			if _, err := c.startPilot(len(c.pilots) % sites); err != nil {
				return err
			}
		}
		if err := c.awaitLive(len(c.pilots), time.Duration(len(c.pilots))*pausePerPilot, c.pilots...); err != nil {
			return err
		}
	}
	return use(c)
}

func (c *cluster) startMaster() (err error) {
	if c.master, err = c.start("exec hog master"); err != nil {
		return err
	}
	return c.awaitLive(0, 10*time.Millisecond)
}

// startPilot gives a pilot what a slot with one core and 4 GiB would: Spark's executors have as much.
func (c *cluster) startPilot(site int) (*process, error) {
	p, err := c.start(fmt.Sprintf("%s hog pilot --ticket home/pilot.ticket --site site-%d --slots 1 --memory 4GiB --dir home", c.exec, site+1))
	c.pilots = append(c.pilots, p)
	return p, err
}

// live returns the pilots that are, or an error if the master does not answer.
func (c *cluster) live() (pilots []api.NodeID, _ error) {
	status, err := c.leader.Call(c.ctx, api.GetStatus, api.None{})
	for _, p := range status.Pilots {
		if p.State == api.Live {
			pilots = append(pilots, p.ID)
		}
	}
	return pilots, err
}

func (c *cluster) awaitLive(count int, every time.Duration, watched ...*process) error {
	return c.until(fmt.Sprint("the master has ", count, " live pilots"), every, func() bool {
		live, err := c.live()
		return err == nil && len(live) >= count
	}, append([]*process{c.master}, watched...)...)
}

// awaitJob follows a job until it has ended or enough says so. A job that ends in any way but success is an error.
func (c *cluster) awaitJob(id api.JobID, enough func(api.JobStatus) bool) (api.JobStatus, error) {
	for {
		status, err := c.leader.WithPatience(patience).Call(c.ctx, api.GetJob, api.JobRequest{ID: id, Wait: 250 * time.Millisecond})
		switch {
		case err != nil || status.State == api.JobSucceeded:
			return status, err
		case status.State != api.JobRunning:
			return status, fmt.Errorf("%s %s: %s", id, status.State, status.Error)
		case enough(status):
			return status, nil
		}
	}
}

func never(api.JobStatus) bool { return false }
