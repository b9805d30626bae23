package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/hog-grid/hog/e2e/bench/internal/phantom"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
)

const (
	// scaleFiles is how many files the blocks make up.
	scaleFiles = 100
	// listLoop prints when each listing starts and ends. It is a process apart, so the simulation does not delay it.
	listLoop = `while :; do start=$EPOCHREALTIME; hog fs -ls /data >/dev/null; echo $start $EPOCHREALTIME; sleep 0.05; done`
)

var scaleStorage = api.Storage{Replication: 2 * phantom.Sites, BlockSize: phantom.BlockSize, GridOnly: true}

// A simulation is a real master with simulated pilots.
type simulation struct {
	*cluster
	pool *phantom.Pool
	job  api.JobID
	left int // pilots
}

func (b *bench) simulateScale([]string) error {
	if b.phantoms < 3*phantom.Sites || b.blocks < scaleFiles || b.blocks%scaleFiles != 0 {
		return fmt.Errorf("it takes at least %d pilots, and a multiple of %d blocks", 3*phantom.Sites, scaleFiles)
	}
	return b.withCluster(0, 1, func(c *cluster) error {
		s := &simulation{cluster: c, pool: phantom.New(b.phantoms, b.phantomTask), left: b.phantoms}
		ctx, stop := context.WithCancel(b.ctx)
		defer s.pool.Wait()
		defer stop()
		heading(fmt.Sprintf("One real master with %d simulated pilots, %d blocks at %d replicas, and a job of %d maps and %d reducers:",
			b.phantoms, b.blocks, scaleStorage.Replication, b.maps, b.reduces), "Simulated", "Result", "Master's peak memory so far")
		for _, step := range []func() error{func() error { return s.fill(ctx) }, s.submit, s.loseSite, s.restart, s.finish} {
			if err := step(); err != nil {
				return fmt.Errorf("%w\nthe master said:\n%s", err, tail(s.master.said()))
			}
		}
		return nil
	})
}

func (s *simulation) report(what, format string, args ...any) {
	peak := usageOf(s.master.pid()).peak
	row(what, fmt.Sprintf(format, args...), units.Size(peak)+", "+verdict("under 2 GiB", peak < 2<<30))
}

func dataFile(index int) string { return fmt.Sprintf("/data/%03d", index) }

// fill has the pilots join with the blocks of an open write, and then commits that write.
func (s *simulation) fill(ctx context.Context) error {
	leader := s.leader.WithPatience(patience)
	ticket, err := client.LoadTicket(s.path("home/pilot.ticket"), api.Pilot)
	if err != nil {
		return err
	}
	if err := s.files.Mkdir(ctx, "/data", false); err != nil {
		return err
	}
	lease, err := leader.Call(ctx, api.OpenLease, api.WriteRequest{Storage: scaleStorage})
	if err != nil {
		return err
	}
	writing, written := context.WithCancel(ctx)
	defer written()
	go func() {
		for client.Sleep(writing, lease.Term/6) == nil {
			_, _ = leader.Call(writing, api.RenewLease, lease.ID) // a commit fails if it has lapsed
		}
	}()
	random, files := rand.New(rand.NewPCG(s.seed, 0)), make([]api.NewFile, scaleFiles)
	for i := range s.blocks {
		block, file := api.Block{ID: api.BlockID{Lease: lease.ID, Serial: random.Uint64()}, Size: phantom.BlockSize}, &files[i%scaleFiles]
		file.Blocks = append(file.Blocks, block)
		s.pool.Give(block.ID, random)
	}
	start := time.Now()
	if err := s.pool.Join(ctx, ticket); err != nil {
		return err
	}
	s.report("the pilots enroll and join", "%s", duration(time.Since(start)))
	start = time.Now()
	for i := range files {
		files[i].Path = dataFile(i)
		if _, err := leader.Call(ctx, api.Commit, api.CommitRequest{Lease: lease, Files: files[i : i+1], Close: i == len(files)-1}); err != nil {
			return err
		}
	}
	s.report("their blocks become files", "%s", duration(time.Since(start)))
	return nil
}

func (s *simulation) submit() error {
	var inputs []string
	for i := range scaleFiles / 10 {
		inputs = append(inputs, dataFile(i))
	}
	start := time.Now()
	id, err := s.output(fmt.Sprintf("hog run --detach --grid-only --reduces %d loadgen %s /out", s.reduces, strings.Join(inputs, " ")))
	if err != nil {
		return err
	}
	s.job = api.JobID(id)
	if err := s.awaitMaps(s.maps / 5); err != nil {
		return err
	}
	s.report("a fifth of the maps run", "%s, with tasks of %v", duration(time.Since(start)), s.phantomTask)
	return nil
}

func (s *simulation) awaitMaps(done int) error {
	status, err := s.awaitJob(s.job, func(status api.JobStatus) bool { return status.Maps.Done >= done })
	if err == nil && status.State != api.JobRunning {
		return fmt.Errorf("the job ended too soon; raise -simulated-task")
	}
	return err
}

// loseSite times listings from the moment that a site vanishes until its pilots are dead and their blocks' repair has begun.
func (s *simulation) loseSite() error {
	lister, err := s.start(listLoop)
	if err != nil {
		return err
	}
	lost := s.pool.LoseSite()
	s.left -= lost
	start := time.Now()
	if err := s.until("the site is dead", 250*time.Millisecond, func() bool { return bytes.Count(s.master.said(), []byte("msg=gone")) >= lost }, s.master, lister); err != nil {
		return err
	}
	dead := time.Since(start)
	if err := client.Sleep(s.ctx, s.phantomTask/2); err != nil {
		return err
	}
	lister.kill()
	var times []time.Duration
	for line := range strings.Lines(string(lister.said())) {
		var from, to float64
		if _, err := fmt.Sscanf(line, "%f %f\n", &from, &to); err != nil {
			return fmt.Errorf("a listing said %q", line)
		}
		times = append(times, time.Duration((to-from)*float64(time.Second)))
	}
	if len(times) == 0 {
		return fmt.Errorf("no listing ended in %v", time.Since(start))
	}
	slices.Sort(times)
	p99 := times[(len(times)*99+99)/100-1]
	s.report(fmt.Sprintf("%d pilots, a whole site, vanish", lost), "dead after %s; %d others were dropped", duration(dead), bytes.Count(s.master.said(), []byte("msg=joined"))-1-s.phantoms)
	s.report("`hog fs -ls` meanwhile", "%d runs: median %s, slowest %s, 99th percentile %s, %s",
		len(times), duration(times[len(times)/2]), duration(times[len(times)-1]), duration(p99), verdict("100 ms", p99 <= 100*time.Millisecond))
	return nil
}

func (s *simulation) restart() error {
	status, err := s.leader.Call(s.ctx, api.GetJob, api.JobRequest{ID: s.job})
	if err != nil {
		return err
	}
	if status.State != api.JobRunning {
		return fmt.Errorf("the job %s before the restart; raise -simulated-task", status.State)
	}
	s.report("the master is killed", "with %d maps done, and %d replicas made anew", status.Maps.Done, s.pool.Copies.Load())
	s.master.kill()
	<-s.master.exited
	start := time.Now()
	if err := s.startMaster(); err != nil {
		return err
	}
	answers := time.Since(start)
	if err := s.awaitLive(s.left, time.Second); err != nil {
		return err
	}
	s.report("it starts again", "it answers after %s, and has all %d pilots after %s", duration(answers), s.left, duration(time.Since(start)))
	return nil
}

func (s *simulation) finish() error {
	status, err := s.awaitJob(s.job, never)
	if err != nil {
		return err
	}
	output, err := s.files.Summarize(s.ctx, "/out")
	if err != nil {
		return err
	}
	if status.Maps.Total != s.maps || output.Bytes != int64(s.reduces)*phantom.BlockSize {
		return fmt.Errorf("the job had %d maps, and its output is %+v", status.Maps.Total, output)
	}
	s.report("the job succeeds", "%s after it was submitted, with %d runs of its maps", duration(status.Ended.Sub(status.Submitted)), s.pool.Maps.Load())
	return nil
}
