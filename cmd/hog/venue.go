package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/hog-grid/hog/cmd/hog/internal/local"
	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	"github.com/hog-grid/hog/fs/volume"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/master"
)

// A venue is where a job runs: the cluster in HOG_HOME, or one in this process.
type venue struct {
	submit.Submitter
	// These are for an embedded one.
	stop       func() error
	job        *submit.Job
	journalDir string // if the job can be resumed
}

// findVenue starts a cluster in this process if there is no other.
func (l *launch) findVenue(c *cli.Command) (*venue, error) {
	if !c.Bool("embedded") {
		if v, err := clusterVenue(); !errors.Is(err, client.ErrNoCluster) {
			return v, err
		}
	}
	if !l.journaled || l.spec.KeepFor <= 0 {
		l.spec.KeepFor = 0
		return l.embeddedVenue(c, nil)
	}
	return l.embeddedVenue(c, local.Kept.New)
}

// outliveTerminal keeps a terminal that goes away from ending a job, or the cleaning up after it.
func outliveTerminal() { signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE) }

func clusterVenue() (*venue, error) {
	cluster, err := connect()
	if err != nil {
		return nil, err
	}
	return &venue{Leader: cluster.leader, Paths: cluster.paths()}, nil
}

func keptHere() (local.Kept, error) {
	home, err := client.DefaultHome()
	return local.Kept{Home: home}, err
}

// embeddedVenue has open give it the job's journal, unless that is nil.
func (l *launch) embeddedVenue(c *cli.Command, open func(local.Kept) (*master.Journal, error)) (v *venue, err error) {
	if c.Bool("detach") {
		return nil, usagef("--detach needs a cluster: an embedded job ends with its command")
	}
	v = &venue{Paths: pathsAlone(volume.Local), Embedded: true}
	if open == nil {
		v.Leader, v.stop, err = local.Embed(l.embedded, nil)
		return v, err
	}
	kept, err := keptHere()
	if err != nil {
		return nil, err
	}
	journal, err := open(kept)
	if err != nil {
		return nil, err
	}
	leader, stop, err := local.Embed(l.embedded, journal)
	if err != nil {
		kept.Close(journal)
		return nil, err
	}
	v.Leader, v.journalDir, v.stop = leader, journal.Dir, func() error {
		defer kept.Close(journal)
		return stop()
	}
	return v, nil
}

// checkNeed refuses what an embedded job would wait for in vain.
func (v *venue) checkNeed(ctx context.Context, need api.Need) error {
	if !v.Embedded || need == (api.Need{}) {
		return nil
	}
	status, err := v.Leader.Call(ctx, api.GetStatus, api.None{})
	for _, p := range status.Pilots {
		if need.Cores > p.Slots || need.Memory > p.Memory || need.Disk > p.Disk {
			return fmt.Errorf("a task needs more than this machine has for it: %d cores, %s of memory and %s of disk in TMPDIR", p.Slots, units.Size(p.Memory), units.Size(p.Disk))
		}
	}
	return err
}

// seeThrough watches a job to its end, unless the user has asked not to.
func (v *venue) seeThrough(ctx context.Context, c *cli.Command, job *submit.Job, counters counterWriter) error {
	if v.job = job; c.Bool("detach") {
		_, err := fmt.Println(job.ID)
		return err
	}
	var copying transfer
	job.Progress = copying.show
	status, err := job.Wait(ctx, showProgress())
	if copying.conclude(err) != nil {
		return err
	}
	return withResumeAdvice(status, conclude(status, counters))
}

func withResumeAdvice(job api.JobStatus, err error) error {
	if job.KeptUntil.IsZero() {
		return err
	}
	advice := "`hog job resume %[3]s` runs the rest"
	if job.State == api.JobFailed {
		advice += ", with --max-failed N leaving out bad inputs"
	}
	return fmt.Errorf("%[1]w\nits finished work is kept until %[2]s: "+advice+"; `hog job rm %[3]s` frees the space", err, job.KeptUntil.Local().Format(time.DateTime), job.ID)
}

func (v *venue) close() error {
	if !v.Embedded {
		return nil
	}
	err := v.stop()
	if v.job != nil && v.journalDir == "" {
		v.job.Abandon()
	}
	return err
}
