package master

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hog-grid/hog/fs/external"
	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	// publishPatience is longer than tidyPatience, for which a user waits when the job has ended already.
	publishPatience, tidyPatience = time.Minute, 10 * time.Second
	// A clearing up that has failed is tried again after pauses that double from the one to the other.
	firstTidyPause, longestTidyPause = 5 * time.Second, time.Hour
	tidyPoll                         = 10 * time.Millisecond
)

// stores has what a leader knows of each job that uses an object store.
type stores map[api.JobID]*store

// A store has a goroutine that does what its job's record calls for, one thing at a time: so a publication has
// stopped before it is withdrawn.
type store struct {
	changed   chan struct{}
	uploading sync.RWMutex

	// The leader's lock guards these.
	s3 *external.S3 // which has no patience, since a pilot has its own
	// trouble is why the record troubled could not be made tidy.
	trouble  error
	troubled *state.Job
}

// tendStore tells a job's store that its record has changed. The record is nil if it has gone.
func (l *leader) tendStore(id api.JobID, record *state.Job) {
	s := l.stores[id]
	if s == nil && record != nil && record.Store != nil {
		if s = (&store{changed: make(chan struct{}, 1)}); l.stores == nil {
			l.stores = stores{}
		}
		l.stores[id] = s
		go l.keepStore(id, s)
	} else if s != nil && len(s.changed) == 0 {
		s.changed <- struct{}{}
	}
}

func (l *leader) keepStore(id api.JobID, s *store) {
	defer l.locked(func() { delete(l.stores, id) })
	for pause := firstTidyPause; ; {
		var again <-chan time.Time
		switch record, err := l.state.Job(id); {
		case err != nil || record.Store == nil || l.ctx.Err() != nil:
			return
		case record.PublishingObjects():
			l.publish(record)
		case record.Untidy() && !l.tidy(record, s):
			again, pause = time.After(pause), min(2*pause, longestTidyPause)
		}
		select {
		case <-s.changed:
		case <-again:
		case <-l.ctx.Done():
		}
	}
}

// publish makes a job's output of its winners' objects, and ends the job.
func (l *leader) publish(record *state.Job) {
	began := time.Now()
	say := func(reason string) {
		l.mu.Lock()
		defer l.mu.Unlock()
		if job := l.jobs[record.ID]; job != nil && time.Since(began) > longPoll {
			l.noteTrouble(job, fmt.Errorf("publishing the output: %s", reason))
		}
	}
	phase, output, files := record.Phase(), record.Spec.Output, record.Store.Files
	s3, err := external.NewS3(record.Store.Account, external.Patience{For: publishPatience, Waiting: say})
	if err == nil && !record.Store.Claimed {
		if err = s3.CheckFree(l.ctx, output); err == nil {
			err = l.insist(state.Command{ClaimOutput: &phase})
		}
	}
	if err == nil {
		err = s3.Publish(l.ctx, external.Publication{Output: output, Files: files, Failed: failedList(record), Proceed: func(published int) error {
			say(fmt.Sprintf("the store has copied %d of %d files", published, len(files)))
			if now, err := l.state.Job(record.ID); err != nil || now.Phase() != phase {
				return context.Canceled
			}
			if published < len(files) {
				return nil
			}
			return l.confirmLead()
		}})
	}
	end := &state.EndJob{ID: record.ID, State: api.JobSucceeded}
	if err != nil {
		end.State, end.Error = api.JobFailed, "publishing the output: "+err.Error()
	}
	_ = l.insist(state.Command{EndJob: end}) // unless the job has been killed, or another leader is to finish it
}

// confirmLead keeps a leader that has been deposed unawares from marking an output that its successor has withdrawn.
func (l *leader) confirmLead() error {
	for l.log.verify(l.term) != nil {
		if err := client.Sleep(l.ctx, tick); err != nil {
			return err
		}
	}
	return nil
}

// tidy clears up after a job, and reports whether it could.
func (l *leader) tidy(record *state.Job, s *store) bool {
	s.uploading.Lock()
	err := clearUp(l.ctx, record, record.Kept)
	s.uploading.Unlock()
	if err == nil {
		_ = l.insist(state.Command{MarkTidy: new(record.Phase())}) // if the record has changed, it is looked at again
		return true
	}
	if l.ctx.Err() == nil {
		l.logger.Warn("cannot clear up", "job", record.ID, "error", err)
		l.locked(func() { s.trouble, s.troubled = err, record })
	}
	return false
}

// clearUp removes a job's unfinished uploads, what it has published if it did not succeed, and unless it is to keep
// them its tasks' objects.
func clearUp(ctx context.Context, record *state.Job, keep bool) error {
	output := record.Spec.Output
	s3, err := external.NewS3(record.Store.Account, external.Patience{For: tidyPatience})
	if err == nil && record.Store.Claimed {
		err = s3.Withdraw(ctx, output)
	}
	if err == nil {
		err = s3.AbortUploads(ctx, output.Staging)
	}
	if err == nil && !keep {
		err = s3.Remove(ctx, output.Staging, true)
	}
	if err == nil {
		return nil
	}
	left := output.Staging
	if record.Store.Claimed {
		left += " and " + output.Path
	}
	return fmt.Errorf("%s may have left objects and unfinished uploads in %s: %w", record.ID, left, err)
}

// storeTrouble returns why a job's store could not be cleared up, if that has been tried.
func (l *leader) storeTrouble(record *state.Job) error {
	if s := l.stores[record.ID]; s != nil && s.troubled == record {
		return s.trouble
	}
	return nil
}

// awaitTidy returns a job's record once its store has been cleared up, or that has failed. So whoever hears that a
// job has ended finds nothing of it that should have gone.
func (l *leader) awaitTidy(c call, id api.JobID) (*state.Job, error) {
	for began := time.Now(); time.Since(began) < longPoll; {
		record, err := l.state.Job(id)
		if err != nil || !record.Untidy() || l.view(func() error { return l.storeTrouble(record) }) != nil {
			return record, err
		}
		if err := client.Sleep(c.ctx, tidyPoll); err != nil {
			return nil, err
		}
	}
	return nil, api.Errorf(api.Pending, "%s has ended, and its object store is being cleared up", id)
}

// vacateStore has a job that is about to be removed give up its objects. left says what could not be removed.
func (l *leader) vacateStore(c call, id api.JobID) (left, err error) {
	record, _ := l.state.Job(id) // the removal says if there is none
	if record == nil || record.Store == nil || record.State == api.JobRunning {
		return nil, nil
	}
	if record.Kept {
		if _, err := l.propose("", state.Command{DropWork: new(record.Phase())}); err != nil {
			return nil, err
		}
		l.locked(func() { l.discard(record) })
	}
	if record, err = l.awaitTidy(c, id); err != nil {
		return nil, err
	}
	return l.view(func() error { return l.storeTrouble(record) }), nil
}
