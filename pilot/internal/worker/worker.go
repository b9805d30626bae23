// Package worker runs a pilot's attempts, each in a child process that is reused within its job.
package worker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hog-grid/hog/fs/blocks"
	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/internal/mesh"
	"github.com/hog-grid/hog/internal/units"
	"github.com/hog-grid/hog/pilot/internal/exchange"
	"github.com/hog-grid/hog/pilot/internal/scratch"
)

// Parts of the disk: one in so many bytes.
const (
	// gatherShare is what one slot's reducer may fill ahead of running.
	gatherShare = 8
	// When map outputs take more than crowdedShare, it is not a task's own fault that it finds no room.
	crowdedShare = 8
)

// evictionNotice lets the news of a drain overtake that of a task which the same signal has killed.
const evictionNotice = 100 * time.Millisecond

// Config is what a worker has to work with.
type Config struct {
	Slots int
	// Memory is for all the jobs' processes together.
	Memory int64
	// Executable is the hog binary, which serves the built-ins.
	Executable string
	Leader     *client.Client
	Store      *blocks.Store
	Dir        *scratch.Dir
	Report     func(api.Report)
}

// A Worker carries out the leader's orders about tasks.
type Worker struct {
	Config
	exchange  *exchange.Exchange
	cores     *semaphore.Weighted
	processes pool
	cache     cache
	work      sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	jobs     map[api.JobID]*job
	attempts map[api.AttemptID]*attempt
	finished map[api.AttemptID]api.Outcome // kept for the next leader
	shelf    []shelved                     // oldest first
}

// An attempt is one that is under way.
type attempt struct {
	id     api.AttemptID
	job    *job
	ctx    context.Context
	cancel context.CancelFunc
	meter  mesh.Meter
	task   chan *api.Task // for a reducer, which gathers before it is told to run
	begun  bool           // it has been told to run
}

// A result is what an attempt leaves. Its files are kept only if the attempt is still wanted.
type result struct {
	api.Outcome
	mapOutput *exchange.Output
	drafts    []string // the files of the last of Blocks
	counted   int64    // disk that has been taken for the drafts
}

// New returns a worker.
func New(config Config) *Worker {
	return &Worker{
		Config: config, exchange: exchange.New(config.Leader.Mesh, config.Dir), cores: semaphore.NewWeighted(int64(config.Slots)),
		jobs: map[api.JobID]*job{}, attempts: map[api.AttemptID]*attempt{}, finished: map[api.AttemptID]api.Outcome{},
	}
}

// Obey carries out an order if it is about tasks. It does not block.
func (w *Worker) Obey(order api.Order) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.closed:
	case order.Run != nil:
		w.run(order.Run)
	case order.Gather != nil:
		w.start(order.Gather.Attempt, func(a *attempt) (result, error) { return w.gather(a, *order.Gather) })
	case order.Adopt != nil:
		w.start(order.Adopt.Attempt, func(a *attempt) (result, error) {
			output, err := w.exchange.Adopt(a.ctx, *order.Adopt)
			return result{Digest: order.Adopt.Digest, Counters: order.Adopt.Counters, Copy: true, mapOutput: output}, err
		})
	case order.Sources != nil:
		w.exchange.Hear(*order.Sources)
	case order.Cancel != nil:
		w.forget(*order.Cancel)
		w.exchange.Drop(*order.Cancel)
	case order.EndPhase != nil:
		w.endPhases(func(phase api.PhaseID) bool { return phase == *order.EndPhase })
	case order.EndJob != "":
		w.unshelve(func(s shelved) bool { return s.Attempt.Phase.Job == order.EndJob })
		w.endJob(order.EndJob, true)
	case order.Shelve != nil:
		w.shelve(*order.Shelve)
		w.endJob(order.Shelve.Job, false)
	case order.Recall != nil:
		w.recall(*order.Recall)
	case order.Abandon != nil:
		w.work.Go(func() { external.Abandon(*order.Abandon) })
	}
}

func (w *Worker) run(task *api.Task) {
	a := w.attempts[task.Attempt]
	switch {
	case task.Attempt.Kind != api.ReduceTask:
		a = w.start(task.Attempt, func(a *attempt) (result, error) { return w.execute(a, task, nil) })
	case a == nil || a.begun:
		return // its gathering has failed, which has been reported
	default:
		a.task <- task
	}
	a.begun = true
	if task.Output.InPlace() {
		a.job.output = task.Output
	}
}

func (w *Worker) start(id api.AttemptID, work func(*attempt) (result, error)) *attempt {
	a := &attempt{id: id, job: w.job(id.Phase), task: make(chan *api.Task, 1)}
	a.ctx, a.cancel = context.WithCancel(mesh.WithMeter(a.job.ctx, &a.meter))
	w.attempts[id] = a
	a.job.attempts.Go(func() {
		defer a.cancel()
		go w.reportQueueing(a)
		r, err := work(a)
		if err != nil && api.AsError(err).Code == api.Failed {
			_ = client.Sleep(a.ctx, evictionNotice)
		}
		w.finish(a, r, err)
	})
	return a
}

// reportQueueing tells the master each second that an attempt's data is coming through a master.
func (w *Worker) reportQueueing(a *attempt) {
	for client.Sleep(a.ctx, time.Second) == nil {
		if a.meter.ThroughHead() {
			w.Report(api.Report{Queued: &a.id})
		}
	}
}

func (w *Worker) gather(a *attempt, order api.Gather) (result, error) {
	gathering := w.exchange.NewGathering(order, w.Dir.Quota.Capacity()/int64(gatherShare*w.Slots))
	defer gathering.Close()
	if err := gathering.Wait(a.ctx); err != nil {
		var r result
		if unreachable, ok := errors.AsType[*exchange.Unreachable](err); ok {
			r.Blame = unreachable.Source
		}
		return r, api.Errorf(api.Unavailable, "%v", err)
	}
	w.Report(api.Report{Gathered: &a.id})
	select {
	case <-a.ctx.Done():
		return result{}, a.ctx.Err()
	case task := <-a.task:
		return w.execute(a, task, gathering)
	}
}

// finish keeps and reports a result in one step, so that a cancellation comes either wholly before or after it.
func (w *Worker) finish(a *attempt, r result, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	wanted := w.attempts[a.id] == a
	delete(w.attempts, a.id)
	for i, draft := range r.drafts {
		if wanted && err == nil {
			block := r.Blocks[len(r.Blocks)-len(r.drafts)+i]
			err = w.Store.Adopt(draft, api.Held{ID: block.ID, Size: block.Size})
		}
		if !wanted || err != nil {
			w.Dir.Discard(draft, 0)
		}
	}
	w.Dir.Quota.Adjust(-r.counted)
	if output := r.mapOutput; output != nil && wanted {
		r.Bytes = output.Size()
		w.exchange.Add(output)
	} else if output != nil {
		w.Dir.Discard(output.Path, output.Size())
	}
	if !wanted {
		return
	}
	if errors.Is(err, api.NoSpace) && w.exchange.Held() > w.Dir.Quota.Capacity()/crowdedShare {
		err = api.Errorf(api.Crowded, "map outputs take %s here, and more pilots would make room: %v", units.Size(w.exchange.Held()), err)
	}
	if r.Attempt = a.id; err == nil {
		if r.Counters != nil && !r.Copy {
			a.meter.Traffic().AddTo(r.Counters)
		}
		kept := r.Outcome
		kept.Log = ""
		w.finished[a.id] = kept
	} else {
		r.Outcome = api.Outcome{Attempt: a.id, Error: api.AsError(err), Blame: r.Blame, BlamedMap: r.BlamedMap, BadInput: r.BadInput, Log: r.Log}
	}
	w.Report(api.Report{Ended: &r.Outcome})
}

func (w *Worker) forget(id api.AttemptID) {
	if a := w.attempts[id]; a != nil {
		a.cancel()
	}
	delete(w.attempts, id)
	delete(w.finished, id)
}

func (w *Worker) endPhases(match func(api.PhaseID) bool) {
	for _, id := range slices.Concat(slices.Collect(maps.Keys(w.attempts)), slices.Collect(maps.Keys(w.finished))) {
		if match(id.Phase) {
			w.forget(id)
		}
	}
	w.exchange.End(match)
}

// Disconnected stops the attempts that cannot go on without a leader. Those that are running do.
func (w *Worker) Disconnected() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for id, a := range w.attempts {
		if !a.begun {
			w.forget(id)
		}
	}
	w.exchange.ForgetSources()
}

// Describe adds the attempts to a hello.
func (w *Worker) Describe(hello *api.Hello) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hello.Running, hello.Finished = slices.Collect(maps.Keys(w.attempts)), slices.Collect(maps.Values(w.finished))
	for _, j := range w.jobs {
		hello.Phases = append(hello.Phases, j.phase)
	}
	for _, s := range w.shelf {
		if !slices.Contains(hello.Phases, s.Attempt.Phase) {
			hello.Phases = append(hello.Phases, s.Attempt.Phase)
		}
	}
}

// Close stops everything, and waits.
func (w *Worker) Close() {
	w.mu.Lock()
	w.closed = true
	for id := range w.jobs {
		w.endJob(id, false)
	}
	w.mu.Unlock()
	w.work.Wait()
}
