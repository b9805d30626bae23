// Package bench runs the paper's experiment on a cluster.
package bench

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hog-grid/hog/cmd/hog/internal/submit"
	hogfs "github.com/hog-grid/hog/fs"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/internal/workload"
)

// keptOneIn is how many lines a map reads for each that it passes on. A reducer passes on all.
const keptOneIn = 8

// Facebook is one run of the workload.
type Facebook struct {
	Submitter submit.Submitter
	Seed      uint64
	Jobs      int // the first so many
	Speedup   float64
	TaskTime  time.Duration // before scaling
	Storage   api.Storage
	// Say hears how the run is getting on, and Waiting why a job is not.
	Say, Waiting func(string)
}

type run struct {
	Facebook
	files   *hogfs.Client
	dir     string
	program *submit.Program
	params  map[string]string
	inputs  []submit.Input
	start   time.Time
}

// Run writes the input, runs the jobs, and removes both, also when ctx ends. A job that fails is in the report.
func (f Facebook) Run(ctx context.Context) (report workload.Report, err error) {
	f.Storage.BlockSize -= f.Storage.BlockSize % (keptOneIn * lineSize)
	taskTime := f.scaled(f.TaskTime).String()
	r := &run{
		Facebook: f, files: hogfs.Over(f.Submitter.Leader), dir: "/tmp/hog-bench-" + rand.Text(),
		params: map[string]string{"map-ratio": fmt.Sprint(1.0 / keptOneIn), "map-time": taskTime, "reduce-time": taskTime},
	}
	status, err := f.Submitter.Leader.Call(ctx, api.GetStatus, api.None{})
	if err != nil {
		return report, err
	}
	if livePilots(status) == 0 {
		return report, errors.New("the cluster has no pilots to measure; start some with `hog grid scale` or `hog local add`")
	}
	if r.program, err = submit.Prepare(ctx, "loadgen", r.params); err != nil {
		return report, err
	}
	defer r.program.Close()
	lasting := context.WithoutCancel(ctx)
	if err := r.files.Mkdir(lasting, r.dir+"/in", true); err != nil {
		return report, err
	}
	defer func() { err = cmp.Or(err, r.files.Remove(lasting, r.dir, true)) }()
	jobs := workload.Jobs(f.Seed)[:f.Jobs]
	if err := r.writeInput(ctx, workload.Ring(jobs)); err != nil {
		return report, err
	}
	return r.measure(ctx, jobs)
}

func (f Facebook) scaled(d time.Duration) time.Duration { return time.Duration(float64(d) / f.Speedup) }

// now is the workload's time.
func (r *run) now() time.Duration { return time.Duration(float64(time.Since(r.start)) * r.Speedup) }

// writeInput makes a file of each block, so that no map reads the end of its last line from another.
func (r *run) writeInput(ctx context.Context, blocks int) (err error) {
	r.Say(fmt.Sprintf("writing %d blocks of %s to %s", blocks, units.Size(r.Storage.BlockSize), r.dir))
	items := make([]hogfs.Item, blocks)
	for i := range items {
		items[i] = hogfs.Item{Path: fmt.Sprintf("%s/in/%03d", r.dir, i), Content: lines(r.Seed, i, r.Storage.BlockSize)}
	}
	if err := r.files.Put(ctx, items, hogfs.PutOptions{Storage: r.Storage}); err != nil {
		return err
	}
	r.Say("waiting for their replicas")
	if err := r.files.AwaitReplicas(ctx, r.dir); err != nil {
		return err
	}
	r.inputs, err = r.Submitter.FindInputs(ctx, []string{r.dir + "/in"})
	return err
}

func (r *run) measure(ctx context.Context, jobs []workload.Job) (report workload.Report, _ error) {
	before, err := r.settledStatus(ctx)
	if err != nil {
		return report, err
	}
	r.Say(fmt.Sprintf("starting %d jobs over %v", len(jobs), r.scaled(jobs[len(jobs)-1].Arrival).Round(time.Second)))
	r.start = time.Now()
	stopWatching := r.watchPilots(ctx, before)
	results := make([]workload.Result, len(jobs))
	var running sync.WaitGroup
	var ended atomic.Int32
	for i, job := range jobs {
		running.Go(func() {
			if client.Sleep(ctx, r.scaled(job.Arrival)) == nil {
				results[i] = r.runJob(ctx, job, fmt.Sprint(r.dir, "/out-", i))
				r.Say(fmt.Sprintf("%d of %d jobs have ended, at %.0f s", ended.Add(1), len(jobs), results[i].Ended.Seconds()))
			}
		})
	}
	running.Wait()
	report = workload.Summarize(results, stopWatching())
	report.Seed, report.Speedup, report.BlockSize, report.TaskTime = r.Seed, r.Speedup, r.Storage.BlockSize, r.TaskTime.Seconds()
	after, err := r.settledStatus(ctx)
	report.WideArea = max(report.TaskWideArea, after.Traffic.Since(before.Traffic).WideArea) // a new leader counts afresh
	return report, err
}

// runJob sees a job through, checks the size of its output, and removes both.
func (r *run) runJob(ctx context.Context, job workload.Job, output string) (result workload.Result) {
	request := submit.Request{Program: r.program, Output: output, Spec: api.JobSpec{
		Params: r.params, Reduces: job.Reduces, SplitSize: r.Storage.BlockSize, Storage: api.Storage{GridOnly: r.Storage.GridOnly},
	}}
	for i := range job.Maps {
		request.Inputs = append(request.Inputs, r.inputs[job.Block(i, len(r.inputs))])
	}
	submitted, err := r.Submitter.Submit(ctx, request)
	if err != nil {
		return workload.Result{Job: job, Ended: r.now(), Err: err}
	}
	status, err := submitted.Wait(ctx, func(status api.JobStatus) {
		if status.Waiting != "" {
			r.Waiting(status.Waiting)
		}
	})
	result = workload.Result{Job: job, Ended: r.now(), Counters: status.Counters}
	if err == nil {
		err = r.checkOutput(ctx, job, status)
	}
	_, removeErr := r.Submitter.Leader.Call(context.WithoutCancel(ctx), api.RemoveJob, submitted.ID)
	if err = cmp.Or(err, removeErr); err != nil {
		result.Err = fmt.Errorf("%s, of %d maps: %w", submitted.ID, job.Maps, err)
	}
	return result
}

func (r *run) checkOutput(ctx context.Context, job workload.Job, status api.JobStatus) error {
	if status.State != api.JobSucceeded {
		return fmt.Errorf("%s %s", status.State, status.Error)
	}
	summary, err := r.files.Summarize(ctx, status.Output)
	if err != nil {
		return err
	}
	if want := int64(job.Maps) * r.Storage.BlockSize / keptOneIn; summary.Bytes != want || status.Maps.Total != job.Maps {
		return fmt.Errorf("%d maps led to %d bytes, where %d should lead to %d", status.Maps.Total, summary.Bytes, job.Maps, want)
	}
	return r.files.Remove(ctx, status.Output, true)
}
