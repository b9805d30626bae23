package master

import (
	"cmp"
	"slices"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/internal/client"
	"github.com/hog-grid/hog/master/internal/state"
)

const (
	// recallWait is how long a resumed job's maps wait for the pilots to say which of their outputs they still have.
	recallWait = time.Second
	// expiryPause is how often a leader looks for a pilot to remove what an expired job has written in place.
	expiryPause = time.Minute
)

func (s *server) routeKept() {
	s.route(api.GetKept, func(l *leader, _ call, id api.JobID) (kept api.KeptJob, _ error) {
		record, err := l.state.KeptJob(id)
		if err != nil {
			return kept, err
		}
		kept = api.KeptJob{Spec: record.Spec, Inputs: slices.Clone(record.Inputs), Attachments: record.Attachments, UsesStore: record.Store != nil}
		for i := range kept.Inputs {
			kept.Inputs[i].Blocks = nil
		}
		return kept, nil
	})
	s.route(api.ResumeJob, func(l *leader, c call, request api.ResumeRequest) (_ api.None, err error) {
		if err = checkLimits(request.MaxFailed, request.Need); err == nil {
			_, err = l.propose(c.RequestID, state.Command{Resume: new(state.Resume(request))})
		}
		return api.None{}, err
	})
	s.route(api.RemoveJob, func(l *leader, c call, id api.JobID) (api.None, error) {
		left, err := l.vacateStore(c, id)
		if err != nil {
			return api.None{}, err
		}
		record, notKept := l.state.KeptJob(id)
		_, err = l.propose(c.RequestID, state.Command{RemoveJob: id})
		if err == nil && notKept == nil {
			l.locked(func() { l.discard(record) })
		}
		return api.None{}, cmp.Or(err, left)
	})
}

// recall returns the order that puts a resumed job's old map outputs to use, if there may be any.
func (job *activeJob) recall() *api.Recall {
	if job.Shelf == nil || job.Reduces == 0 || job.Splits == nil {
		return nil
	}
	return &api.Recall{From: api.PhaseID{Job: job.ID, Round: job.Shelf.Round}, To: job.Phase(), Stale: job.Shelf.Stale}
}

func keptUntil(record *state.Job) time.Time { return record.Ended.Add(record.Spec.KeepFor) }

// expireLater drops a job's work once its time is up, unless it has been resumed or removed by then.
func (l *leader) expireLater(record *state.Job) {
	phase, due := record.Phase(), keptUntil(record)
	go func() {
		for wait := time.Until(due); client.Sleep(l.ctx, wait) == nil; wait = expiryPause {
			record, err := l.state.KeptJob(phase.Job)
			if err != nil || record.Phase() != phase {
				return
			}
			if record.Spec.Output.Mounted() && l.view(l.anyPilot) == nil {
				continue
			}
			if l.insist(state.Command{DropWork: &phase}) == nil {
				l.locked(func() { l.discard(record) })
			}
			return
		}
	}()
}

func (l *leader) anyPilot() *member {
	for _, m := range l.members {
		if !m.isHome() && m.state == api.Live {
			return m
		}
	}
	return nil
}

// discard has the pilots remove what is not in blocks of a job that was kept.
func (l *leader) discard(record *state.Job) {
	l.broadcast(api.Order{EndJob: record.ID})
	if m := l.anyPilot(); m != nil && record.Spec.Output.Mounted() {
		l.send(m.ID, api.Order{Abandon: &record.Spec.Output})
	}
}
