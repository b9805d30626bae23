package master

import (
	"path/filepath"
	"time"

	"github.com/hog-grid/hog/internal/api"
	"github.com/hog-grid/hog/master/internal/history"
)

const historyDir = "history"

func (s *server) newHistory(term uint64) *history.History {
	if s.embedded {
		return nil
	}
	limits := history.DefaultLimits
	limits.Reserve = raftReserve
	return history.New(filepath.Join(s.dir, historyDir), term, limits, s.logger)
}

func (l *leader) keepHistory() {
	if l.history != nil {
		l.history.Keep(l.ctx, func(id api.JobID) bool {
			_, err := l.state.Job(id)
			return err == nil
		})
	}
}

func (s *server) routeHistory() {
	if s.embedded {
		return
	}
	s.route(api.GetAttempts, (*leader).attempts)
	s.route(api.GetLogs, func(l *leader, _ call, request api.LogsRequest) ([]api.AttemptLog, error) {
		if len(request.Attempts) > api.MaxLogs {
			return nil, api.Errorf(api.Invalid, "one request may ask for up to %d logs", api.MaxLogs)
		}
		return l.history.Logs(request.Job, request.Attempts)
	})
	s.route(api.GetPoolHistory, func(l *leader, _ call, span time.Duration) (api.PoolHistory, error) { return l.history.Pool(span) })
	s.route(api.GetTotals, func(l *leader, _ call, _ api.None) (api.Totals, error) { return l.history.Totals(), nil })
	s.route(api.GetSurvey, (*leader).survey)
}

func (m *member) inHistory() history.Pilot {
	return history.Pilot{ID: m.ID, Host: m.about.Hints.Host, Site: m.Site}
}

// stageOf returns the stage that a running job is at, counting from 1.
func (l *leader) stageOf(id api.JobID) int {
	job := l.jobs[id]
	return min(job.Stage+1, len(job.Spec.Stages))
}

// recordJoin adds a pilot to the history, with those of its attempts that are of some job's present phase.
func (l *leader) recordJoin(m *member, hello api.Hello) {
	current := func(id api.AttemptID) bool {
		job := l.jobs[id.Phase.Job]
		return job != nil && job.Phase() == id.Phase
	}
	var running []api.AttemptID
	var finished []api.Outcome
	for _, id := range hello.Running {
		if current(id) {
			running = append(running, id)
		}
	}
	for _, outcome := range hello.Finished {
		if current(outcome.Attempt) {
			finished = append(finished, outcome)
		}
	}
	l.history.Joined(m.inHistory())
	l.history.Adopted(m.inHistory(), running, finished, l.stageOf)
}

func (l *leader) attempts(_ call, request api.AttemptsRequest) (api.Attempts, error) {
	// The status is from before the attempts, so that a job which is said to have ended has all of them listed.
	record, err := l.state.Job(request.Job)
	if err != nil {
		return api.Attempts{}, err
	}
	status := l.jobStatus(record)
	if request.Counters && record.State == api.JobRunning {
		status.Counters = l.view(func() api.Counters { return l.sched.Counters(record.Phase()) })
		status.Counters.Add(record.Counters)
		for _, part := range l.state.Parts(record.ID) {
			status.Counters.Add(part.Counters)
		}
	}
	page, err := l.history.Attempts(request.Job, request.Since)
	page.Job = status
	return page, err
}
