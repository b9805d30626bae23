package master

import (
	"errors"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	// While other tasks are running, parts gather for so long, to share one sync of the log.
	partsGathering = 5 * time.Millisecond
	// partsWeight bounds the parts, blocks and files of one entry.
	partsWeight = 2000
)

// commitPart records a task's result in Raft, once its blocks are safe.
func (l *leader) commitPart(job *activeJob, outcome api.Outcome) {
	if len(outcome.Blocks) == 0 {
		l.queuePart(job, outcome)
		return
	}
	blocks := l.secure(outcome.Blocks, job.Spec.Storage)
	go func() {
		err := blocks.wait(l.ctx)
		for ; errors.Is(err, api.Pending); err = blocks.wait(l.ctx) {
			l.locked(func() { l.noteTrouble(job, l.whyUnsafe(outcome.Blocks)) })
		}
		l.locked(func() {
			switch {
			case l.jobs[job.ID] != job || job.Phase() != outcome.Attempt.Phase:
			case err == nil:
				l.queuePart(job, outcome)
			case errors.Is(err, api.Lost):
				for _, b := range outcome.Blocks {
					l.reconcile(b.ID)
				}
				l.sched.Redo(job.Phase(), outcome.Attempt.Index)
			case errors.Is(err, api.NoSpace):
				l.failJob(job, err)
			}
		})
	}()
}

func (l *leader) queuePart(job *activeJob, outcome api.Outcome) {
	if job.safeParts = append(job.safeParts, outcome); !job.committing {
		job.committing = true
		go l.commitQueued(job, l.sched.Busy(job.Phase()))
	}
}

// commitQueued commits a job's parts, one entry at a time, until none is waiting.
func (l *leader) commitQueued(job *activeJob, gather bool) {
	for more := true; more; {
		if gather {
			_ = client.Sleep(l.ctx, partsGathering) // insist notices the end of the term
		}
		batch := l.view(job.takeParts)
		command := &state.CommitPart{Phase: batch[0].Attempt.Phase, Part: partOf(batch[0])}
		for _, outcome := range batch[1:] {
			command.More = append(command.More, partOf(outcome))
		}
		err := l.insist(state.Command{CommitPart: command})
		l.locked(func() {
			for i := 0; i < len(batch) && err == nil; i++ {
				l.sched.Committed(batch[i].Attempt)
			}
			more, gather = len(job.safeParts) > 0, l.sched.Busy(job.Phase())
			job.committing = more
		})
	}
}

// takeParts takes the first of the parts that are waiting, and those of its phase that can go with it.
func (job *activeJob) takeParts() []api.Outcome {
	queue, count := job.safeParts, 0
	for weight := 0; count < len(queue) && weight < partsWeight && queue[count].Attempt.Phase == queue[0].Attempt.Phase; count++ {
		weight += 1 + len(queue[count].Blocks) + len(queue[count].Layout.Side) + len(queue[count].Counters)
	}
	job.safeParts = queue[count:]
	return queue[:count]
}

func partOf(o api.Outcome) state.Part {
	return state.Part{Index: o.Attempt.Index, Serial: o.Attempt.Serial, Blocks: o.Blocks, Layout: o.Layout, Digest: o.Digest, Counters: o.Counters}
}
